// Package rule parses allowed_domains entries and matches requests against them. Call
// NewSet with the entries, then Set.Match with a target from ParseTarget. The package
// does no I/O.
package rule

import (
	"net"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/laneward/laneward/internal/util/fault"
)

var presets = []string{"@go", "@npm", "@pip", "@cargo"}

// IsPreset reports whether a normalised entry stands for a tool's registry.
func IsPreset(entry string) bool { return slices.Contains(presets, entry) }

// Rule is one parsed entry.
type Rule struct {
	Host     string // normalised by the function Host
	Port     uint16 // zero stands for 80 and 443
	Wildcard bool   // every name below Host, but not Host itself
}

// String returns the canonical entry.
func (r Rule) String() string {
	host := r.Host
	if r.Wildcard {
		host = "*." + host
	}
	if r.Port == 0 {
		return host
	}
	return Target{host, r.Port}.String()
}

// Normalize returns the canonical spelling of an allowed_domains entry.
func Normalize(entry string) (string, error) {
	if preset := strings.ToLower(strings.TrimSpace(entry)); IsPreset(preset) {
		return preset, nil
	}
	r, err := parse(entry)
	if err != nil {
		return "", err
	}
	return r.String(), nil
}

func parse(entry string) (Rule, error) {
	entry = strings.TrimSpace(entry)
	hostport, path, err := splitURL(entry)
	if err != nil {
		return Rule{}, err
	}
	var r Rule
	hostport, r.Wildcard = strings.CutPrefix(hostport, "*.")
	host := hostport
	if h, port, err := net.SplitHostPort(hostport); err == nil {
		if r.Port, err = parsePort(port); err != nil {
			return Rule{}, fault.Input("domain %.80q: %w", hostport, err)
		}
		host = h
	}
	if strings.Contains(host, "*") {
		return Rule{}, fault.Input("domain %.80q: a wildcard can only stand before a domain", hostport).
			Hint("write *.example.org for every name below example.org")
	}
	if r.Host, err = Host(host); err != nil {
		bad := fault.Input("domain %.80q: %w", hostport, err)
		if below, ok := strings.CutPrefix(host, "."); ok && !r.Wildcard {
			if name, err := Host(below); err == nil {
				return Rule{}, bad.Hint("write *.%s for every name below %[1]s", name)
			}
		}
		return Rule{}, bad.Hint("give each entry as NAME, *.NAME or NAME:PORT")
	}
	if r.Wildcard {
		if err := checkWildcard(r.Host); err != nil {
			return Rule{}, err
		}
	}
	if path != "" && path != "/" {
		return Rule{}, fault.Input("domain %q has a path, but the gate sees only host and port", r).
			Hint("write %s, which allows every path on it", r)
	}
	return r, nil
}

// splitURL removes the scheme and splits off the path, so that a person can paste a
// URL as an entry. Its errors never quote a password.
func splitURL(entry string) (hostport, path string, err error) {
	if strings.HasPrefix(entry, "@") {
		return "", "", fault.Input("%.80q is not a domain", entry).
			Hint("the registry presets are %s", strings.Join(presets, ", "))
	}
	scheme, hostport, isURL := strings.Cut(entry, "://")
	if !isURL {
		hostport = entry
	}
	if strings.Contains(hostport, "@") {
		return "", "", fault.Input("a domain cannot hold @, a user name or a password").Hint("write the host alone")
	}
	if isURL && !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return "", "", fault.Input("a domain cannot start with %.20q", scheme+"://").
			Hint("write NAME:PORT, which allows any protocol on that port")
	}
	if i := strings.IndexAny(hostport, "/?#"); i >= 0 {
		return hostport[:i], hostport[i:], nil
	}
	return hostport, "", nil
}

// checkWildcard refuses a wildcard on an address or a public suffix, such as *.co.uk,
// below which anyone can register a name. It does not notice a public suffix further
// below host.
func checkWildcard(host string) error {
	if isAddress(host) {
		return fault.Input("domain %q: an address has no names below it", "*."+host).Hint("write %s", host)
	}
	// Look up a child of host, to also catch the suffixes that the public suffix list
	// gives as wildcards.
	if suffix, _ := publicsuffix.PublicSuffix("_." + host); len(suffix) >= len(host) {
		return fault.Input("domain %q covers a public suffix, where anyone can register a name", "*."+host).
			Hint("name the site, as in *.example.%s", host)
	}
	return nil
}
