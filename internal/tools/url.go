package tools

import (
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/idna"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const maxURL = 16 << 10

var (
	urlParameter     = Parameter{Name: "url", Type: "string", Required: true, Description: "An http or https URL. No scheme means https."}
	timeoutParameter = Parameter{Name: "timeout", Type: "integer", defaultValue: 30.0, min: 1, max: 120, Description: "Seconds to wait."}

	// hasScheme tells "https:..." from "host:8080" by the character after the colon.
	hasScheme = lazyregexp.New(`^[A-Za-z][A-Za-z0-9+.-]*:[^0-9]`)
)

// normalizeURL returns an http or https URL in a form that curl and the policy parse
// in the same way.
func normalizeURL(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	if !hasScheme.MatchString(raw) {
		raw = "https://" + raw
	}
	if len(raw) > maxURL {
		return "", errors.New("url is over 16 KiB")
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("url must be an http or https URL")
	}
	if host, err := idna.Lookup.ToASCII(u.Hostname()); err == nil { // a host that idna refuses, such as an IPv6 address, stays as it is
		u.Host = strings.Replace(u.Host, u.Hostname(), host, 1)
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u.String(), nil
}
