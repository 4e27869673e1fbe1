package config

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Channel says who may send commands to Laneward through one chat service.
type Channel struct {
	Whitelist            []string // sender ids
	AllowUnlistedSenders bool
	APIURL               string // empty for the service's public API
}

// senderIDs has, for each chat service, the parser for an entry of its whitelist.
var senderIDs = map[string]func(string) (string, error){"telegram": parseTelegramID}

func readChannels(l *loader, n *jsondoc.Node) error {
	if err := requireTopLevel(n); err != nil {
		return err
	}
	if !n.IsObject() {
		return n.MustBe("an object").Hint(`write it as {"telegram": {"whitelist": ["123456789"]}}`)
	}
	l.Channels = map[string]Channel{}
	var known []string
	for name, parseID := range senderIDs {
		known = append(known, name)
		if section := n.Member(name); section != nil {
			channel, err := l.readChannel(section, parseID)
			if err != nil {
				return err
			}
			l.Channels[name] = channel
		}
	}
	return l.reportUnknownKeys(n, "", known)
}

func (l *loader) readChannel(n *jsondoc.Node, parseID func(string) (string, error)) (c Channel, err error) {
	if !n.IsObject() {
		return c, n.MustBe("an object").Hint(`write it as {"whitelist": ["123456789"]}`)
	}
	if whitelist := n.Member("whitelist"); whitelist != nil {
		if c.Whitelist, err = readWhitelist(whitelist, parseID); err != nil {
			return c, err
		}
	}
	if unlisted := n.Member("allow_unlisted_senders"); unlisted != nil {
		if c.AllowUnlistedSenders, err = unlisted.Boolean(); err != nil {
			return c, err
		}
	}
	if address := n.Member("api_url"); address != nil {
		if c.APIURL, err = jsondoc.ParseString(address, parseAPIURL); err != nil {
			return c, err
		}
	}
	return c, l.reportUnknownKeys(n, "", []string{"whitelist", "allow_unlisted_senders", "api_url"})
}

// readWhitelist reads sender ids, as strings or numbers, from a list or a comma-separated string.
func readWhitelist(n *jsondoc.Node, parseID func(string) (string, error)) ([]string, error) {
	list := n.NumberAsString().Split(splitCommas)
	if !list.IsList() {
		return nil, list.MustBe("a list of sender ids")
	}
	var ids []string
	for _, item := range list.Children {
		id, err := jsondoc.ParseString(item.NumberAsString(), parseID)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return unique(ids), nil
}

// splitCommas splits s at commas, and drops blank pieces.
func splitCommas(s string) []string {
	return slices.DeleteFunc(strings.Split(s, ","), func(piece string) bool { return strings.TrimSpace(piece) == "" })
}

var telegramID = lazyregexp.New(`^[1-9][0-9]{0,15}$`)

func parseTelegramID(s string) (string, error) {
	s = strings.TrimSpace(s)
	if !telegramID.MatchString(s) {
		return "", fault.Input("must be a user's numeric id, not a name, a phone number, a group or a pattern").
			Hint("write to the bot, and laneward serve prints your id")
	}
	return s, nil
}

// parseAPIURL accepts http only on loopback, because every request carries the
// bot's token. Its errors do not quote s, in case the token was pasted into it.
func parseAPIURL(s string) (string, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(s), "/"))
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(s, "?#") || strings.Contains(u.Path, ":") {
		return "", errors.New("must be a server's address such as https://api.telegram.org, with no token, password or query")
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	localHTTP := u.Scheme == "http" && (addr.IsLoopback() || u.Hostname() == "localhost")
	if u.Scheme != "https" && !localHTTP {
		return "", errors.New("must be https, or http on this machine's loopback")
	}
	return u.String(), nil
}
