package config

import (
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// Search says which SearXNG server the search tools use: one that is running
// at URL, or one that Laneward starts from Image.
type Search struct {
	// URL has no trailing slash. Entry is its HOST:PORT, as an allowlist entry.
	URL, Entry string

	Image string
	Port  uint16
	// SettingsFile, if set, replaces the settings.yml that Laneward would write.
	SettingsFile string
	// AllowedDomains are the entries that the started server may reach.
	AllowedDomains []string
}

// readSearch replaces the whole search setting of an earlier layer.
func readSearch(l *loader, n *jsondoc.Node) (err error) {
	const hint = `write it as {"url": "http://localhost:8888"}, or as {"image": "searxng/searxng", "allowed_domains": ["*.duckduckgo.com"]}`
	address, image := n.Member("url"), n.Member("image")
	if !n.IsObject() || (address == nil) == (image == nil) {
		return n.MustBe(`an object with either "url" or "image"`).Hint(hint)
	}
	if image != nil {
		l.Search, err = l.readSearchContainer(n)
		return err
	}
	if err := l.reportUnknownKeys(n, "", []string{"url"}); err != nil {
		return err
	}
	l.Search, err = jsondoc.ParseString(address, parseSearchURL)
	return err
}

// readSearchContainer reads the form of the search setting that has "image".
func (l *loader) readSearchContainer(n *jsondoc.Node) (search Search, err error) {
	if err := l.reportUnknownKeys(n, "", []string{"image", "port", "settings", "allowed_domains"}); err != nil {
		return Search{}, err
	}
	if search.Image, err = jsondoc.ParseString(n.Member("image"), l.parseImage); err != nil {
		return Search{}, err
	}
	search.Port = 8080
	if port := n.Member("port"); port != nil {
		if search.Port, err = readPort(port); err != nil {
			return Search{}, err
		}
	}
	if file := n.Member("settings"); file != nil {
		if search.SettingsFile, err = jsondoc.ParseString(file, l.source.parseHostPath); err != nil {
			return Search{}, err
		}
	}
	if domains := n.Member("allowed_domains"); domains != nil {
		err = entryList(domains).AppendStrings(&search.AllowedDomains, parseSearchDomain)
	}
	return search, err
}

func parseSearchDomain(s string) (string, error) {
	entry, err := parseHostEntry(s)
	if rule.IsPreset(entry) {
		return "", fault.Input("%s is a package registry", entry).Hint("name the hosts of search engines")
	}
	return entry, err
}

// parseSearchURL reads search.url. Its errors do not quote s, which may hold a password.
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
