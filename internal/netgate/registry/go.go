package registry

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
)

// goProxyItem matches one item of GOPROXY with the separator after it, which
// says when to fall back to the next.
var goProxyItem = regexp.MustCompile(`([^,|\s]+)\s*([,|]?)`)

func (q *query) askGo(ctx context.Context) error {
	out, err := q.output(ctx, "env", "-json", "GOPROXY", "GOSUMDB", "GONOPROXY", "GONOSUMDB")
	if err != nil {
		return err
	}
	var env map[string]string
	if err := json.Unmarshal([]byte(out), &env); err != nil {
		return err
	}

	var proxies string
	for _, item := range goProxyItem.FindAllStringSubmatch(env["GOPROXY"], -1) {
		proxy := item[1]
		if proxy != "direct" && proxy != "off" {
			proxy = q.allow(withScheme(proxy))
		}
		if proxy != "" {
			proxies += proxy + item[2]
		}
	}
	if len(q.Allowed) == 0 {
		return nil // with no module proxy, there is no registry to allow
	}
	q.setenv("GOPROXY", strings.TrimRight(proxies, ",|"))

	// GOSUMDB is "off", or NAME[+KEY] [URL].
	sumdb, location, _ := strings.Cut(strings.TrimSpace(env["GOSUMDB"]), " ")
	if location != "" {
		sumdb += " " + q.allow(strings.TrimSpace(location))
	} else if name, _, _ := strings.Cut(sumdb, "+"); name != "off" {
		q.allow(withScheme(name))
	}
	q.setenv("GOSUMDB", sumdb)
	// Without these, the lane would send the names of private modules to the proxy and the
	// checksum database.
	q.setenv("GONOPROXY", env["GONOPROXY"])
	q.setenv("GONOSUMDB", env["GONOSUMDB"])
	return nil
}

func withScheme(s string) string {
	if strings.Contains(s, "://") {
		return s
	}
	return "https://" + s
}
