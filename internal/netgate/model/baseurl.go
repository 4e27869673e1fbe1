package model

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// LocalName is the host by which a lane reaches a gateway on this machine. In the lane, "localhost" is the lane itself.
const LocalName = "gateway.laneward.internal"

// A BaseURL says where an API is served.
type BaseURL struct {
	// Scheme is "https", or "http" for a server on this machine.
	Scheme string
	Server rule.Target
	// Path is escaped, and has no slash at its end.
	Path string
}

// ErrInTheClear is the error for a URL that would send a key over the network without TLS.
var ErrInTheClear = errors.New("would send the key over the network in the clear")

// basePath has no quote, brace or backslash, so a base URL can stand in an agent's settings as it is.
var basePath = lazyregexp.New(`^[A-Za-z0-9._~:@%/+=-]*$`)

// ParseBaseURL checks and normalises a base URL. An error reads on from the name of
// the setting that held the URL. It does not quote the URL, which may hold a password.
func ParseBaseURL(raw string) (BaseURL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "":
		return BaseURL{}, errors.New("is not a URL that starts with https://")
	case u.User != nil:
		return BaseURL{}, errors.New("holds a login, which the lane would see")
	case strings.ContainsAny(raw, "?#"):
		return BaseURL{}, errors.New("has a query or a fragment, which could change what a turn does")
	}
	base := BaseURL{Scheme: u.Scheme, Path: strings.TrimRight(u.EscapedPath(), "/")}
	base.Server, err = rule.ParseTarget(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort[u.Scheme])))
	if err != nil || base.Server.Host == LocalName {
		return BaseURL{}, errors.New("has no valid host and port")
	}
	if _, err := rule.Parse("host.test" + base.Path); err != nil || !basePath.MatchString(base.Path) {
		return BaseURL{}, errors.New("has a path that servers could read in several ways")
	}
	if base.Scheme == "http" && !base.IsLocal() {
		return BaseURL{}, ErrInTheClear
	}
	return base, nil
}

var defaultPort = map[string]string{"http": "80", "https": "443"}

// IsLocal reports whether the server is on this machine's loopback.
func (b BaseURL) IsLocal() bool {
	addr, err := netip.ParseAddr(b.Server.Host)
	return b.Server.Host == "localhost" || err == nil && (addr.IsLoopback() || addr.IsUnspecified())
}

// InLane returns the URL by which a lane reaches b.
func (b BaseURL) InLane() BaseURL {
	if b.IsLocal() {
		return BaseURL{Scheme: "https", Server: rule.Target{Host: LocalName, Port: 443}, Path: b.Path}
	}
	return b
}

// Host returns the server as a URL names it, without its scheme's own port.
func (b BaseURL) Host() string {
	return strings.TrimSuffix(b.Server.String(), ":"+defaultPort[b.Scheme])
}

func (b BaseURL) String() string { return b.Scheme + "://" + b.Host() + b.Path }
