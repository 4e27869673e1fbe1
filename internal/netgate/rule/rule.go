// Package rule parses allowed_domains entries and matches requests against them. Call
// NewSet with the entries, Set.Rules with a target from ParseTarget, and FirstAllowing
// with each request to that target. The package does no I/O.
package rule

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/laneward/laneward/internal/util/fault"
)

var presets = []string{"@go", "@npm", "@pip", "@cargo", "@maven", "@gradle"}

// IsPreset reports whether a normalised entry stands for a tool's registry.
func IsPreset(entry string) bool { return slices.Contains(presets, entry) }

// Rule is one parsed entry, which is written [METHOD[,METHOD] ]HOST[:PORT][/PATH].
type Rule struct {
	Host     string // normalised by the function Host
	Port     uint16 // zero stands for 80 and 443
	Wildcard bool   // every name below Host, but not Host itself
	Methods  string // such as "GET,HEAD"; empty for every method
	// Path is escaped, and empty for every path. /org allows itself and all beneath it,
	// and /org/ only what is beneath.
	Path string
}

// IsPlain reports whether r allows every request, so that a gate need not see them.
func (r Rule) IsPlain() bool { return r.Methods == "" && r.Path == "" }

// String returns the canonical entry.
func (r Rule) String() string {
	entry := r.Host
	if r.Wildcard {
		entry = "*." + entry
	}
	if r.Port != 0 {
		entry = Target{entry, r.Port}.String()
	}
	if r.Methods != "" {
		entry = r.Methods + " " + entry
	}
	return entry + r.Path
}

// Normalize returns the canonical spelling of an allowed_domains entry.
func Normalize(entry string) (string, error) {
	if preset := strings.ToLower(strings.TrimSpace(entry)); IsPreset(preset) {
		return preset, nil
	}
	r, err := Parse(entry)
	if err != nil {
		return "", err
	}
	return r.String(), nil
}

// Parse reads an entry that is not a preset. A person can paste a URL as one. The
// errors never quote a password or a path.
func Parse(entry string) (Rule, error) {
	before, address := cutMethods(strings.TrimSpace(entry))
	methods, err := parseMethods(before)
	if err != nil {
		return Rule{}, err
	}
	hostport, path, err := splitURL(address)
	if err != nil {
		return Rule{}, err
	}
	r, err := parseHostPort(hostport)
	if err != nil && strings.Contains(path, "@") {
		return Rule{}, loginError() // one whose password has a slash
	}
	if err != nil {
		return Rule{}, err
	}
	if r.Path, err = parsePath(path); err != nil {
		return Rule{}, fmt.Errorf("domain %q: %w", r, err)
	}
	r.Methods = methods
	return r, nil
}

func parseHostPort(hostport string) (r Rule, err error) {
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
		return Rule{}, bad.Hint("give each entry as NAME, *.NAME, NAME:PORT or 'GET,HEAD NAME/PATH/'")
	}
	if r.Wildcard {
		if err := checkWildcard(r.Host); err != nil {
			return Rule{}, err
		}
	}
	return r, nil
}

// splitURL removes the scheme and splits off the path.
func splitURL(address string) (hostport, path string, err error) {
	if strings.HasPrefix(address, "@") {
		return "", "", fault.Input("%.80q is not a domain", address).
			Hint("the registry presets are %s, and take no method or path", strings.Join(presets, ", "))
	}
	scheme, hostport, isURL := strings.Cut(address, "://")
	if !isURL || strings.ContainsAny(scheme, "/@") {
		scheme, hostport = "https", address
	}
	if i := strings.IndexAny(hostport, "/?#"); i >= 0 {
		hostport, path = hostport[:i], hostport[i:]
	}
	if strings.Contains(hostport, "@") {
		return "", "", loginError()
	}
	if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
		return "", "", fault.Input("a domain cannot start with %.20q", scheme+"://").
			Hint("write NAME:PORT, which allows any protocol on that port")
	}
	return hostport, path, nil
}

func loginError() error {
	return fault.Input("a domain cannot hold @, a user name or a password").Hint("write the host alone")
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
