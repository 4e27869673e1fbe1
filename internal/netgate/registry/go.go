package registry

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const publicGoProxy = "https://proxy.golang.org"

// goProxyItem matches one item of GOPROXY with the separator after it, which
// says when to fall back to the next.
var goProxyItem = lazyregexp.New(`([^,|\s]+)\s*([,|]?)`)

func (q *query) askGo(ctx context.Context) error {
	out, err := q.output(ctx, "env", "-json", "GOPROXY", "GOSUMDB", "GONOPROXY", "GONOSUMDB")
	if err != nil {
		return err
	}
	var env map[string]string
	if err := json.Unmarshal([]byte(out), &env); err != nil {
		return err
	}

	q.setenv("GOPROXY", q.allowGoProxies(env["GOPROXY"]))
	if len(q.Allowed) == 0 {
		return errNoRegistry
	}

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

// allowGoProxies allows the proxies of the host's GOPROXY, and returns the lane's. If the
// host uses none over HTTP, the lane gets Go's default. It has neither the host's
// modules nor a way to their sources, so direct and off would leave it with nothing.
func (q *query) allowGoProxies(list string) string {
	var proxies string
	usesHTTP := false
	for _, item := range goProxyItem.FindAllStringSubmatch(list, -1) {
		proxy := item[1]
		if proxy != "direct" && proxy != "off" {
			usesHTTP = usesHTTP || !strings.HasPrefix(proxy, "file:")
			proxy = q.allow(withScheme(proxy))
		}
		if proxy != "" {
			proxies += proxy + item[2]
		}
	}
	if !usesHTTP {
		return q.allow(publicGoProxy) + ",direct"
	}
	return strings.TrimRight(proxies, ",|")
}

func withScheme(s string) string {
	if strings.Contains(s, "://") {
		return s
	}
	return "https://" + s
}
