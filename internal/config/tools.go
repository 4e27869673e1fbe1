package config

import (
	"math"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// Search says which SearXNG the tools ask: the one at URL, or one that is run from Image.
type Search struct {
	// URL has no slash at its end, and Entry is its host and port.
	URL, Entry string

	Image string
	Port  uint16
	// SettingsFile, if set, replaces the settings.yml that Laneward would write.
	SettingsFile string
	// AllowedDomains are what that server may reach.
	AllowedDomains []string
}

func readCreateTool(l *loader, n *node) error {
	var ok bool
	if l.CreateTool, ok = n.scalar.(bool); !ok {
		return n.mustBe("true or false")
	}
	return nil
}

// readSearch replaces that of a lower layer as a whole.
func readSearch(l *loader, n *node) (err error) {
	const example = `write it as {"url": "http://localhost:8888"}, or as {"image": "searxng/searxng", "allowed_domains": ["*.duckduckgo.com"]}`
	if !n.isObject() || (n.member("url") == nil) == (n.member("image") == nil) {
		return n.mustBe(`an object with either "url" or "image"`).Hint(example)
	}
	if address := n.member("url"); address != nil {
		if err := l.reportUnknown(n, "", []string{"url"}); err != nil {
			return err
		}
		l.Search, err = parseString(address, parseSearchURL)
		return err
	}
	if err := l.reportUnknown(n, "", []string{"image", "port", "settings", "allowed_domains"}); err != nil {
		return err
	}
	l.Search = Search{Port: 8080}
	if l.Search.Image, err = parseString(n.member("image"), l.parseImage); err != nil {
		return err
	}
	if port := n.member("port"); port != nil {
		number, _ := port.number()
		if number != math.Trunc(number) || number < 1 || number > math.MaxUint16 {
			return port.mustBe("a number from 1 to 65535")
		}
		l.Search.Port = uint16(number)
	}
	if file := n.member("settings"); file != nil {
		if l.Search.SettingsFile, err = parseString(file, l.source.hostPath); err != nil {
			return err
		}
	}
	if domains := n.member("allowed_domains"); domains != nil {
		return domains.commaList().appendStrings(&l.Search.AllowedDomains, func(s string) (string, error) {
			entry, err := rule.Normalize(s)
			if rule.IsPreset(entry) {
				return "", fault.Input("%s is a package registry", entry).Hint("name the hosts of search engines")
			}
			return entry, err
		})
	}
	return nil
}

// parseSearchURL does not quote its input, which may hold a password.
func parseSearchURL(s string) (Search, error) {
	u, err := url.Parse(strings.TrimSpace(s))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return Search{}, fault.Input("must be an http or https URL, with no login or query").Hint("write it as http://localhost:8888")
	}
	hostPort := u.Host
	if u.Port() == "" {
		hostPort += map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	}
	target, err := rule.ParseTarget(hostPort)
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/search")
	return Search{URL: u.String(), Entry: target.String()}, err
}
