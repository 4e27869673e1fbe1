package config

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Channel says who may send commands to Laneward through one chat service.
type Channel struct {
	Whitelist            []string // sender ids
	AllowUnlistedSenders bool
	APIURL               string // empty for the service's public API
}

// senderIDs has, for each chat service, the parser for an entry of its whitelist.
var senderIDs = map[string]func(string) (string, error){"telegram": parseTelegramID}

func readChannels(l *loader, n *node) error {
	if err := requireTopLevel(n); err != nil {
		return err
	}
	if !n.isObject() {
		return n.mustBe("an object").Hint(`write it as {"telegram": {"whitelist": ["123456789"]}}`)
	}
	l.Channels = map[string]Channel{}
	var known []string
	for name, parseID := range senderIDs {
		known = append(known, name)
		if section := n.member(name); section != nil {
			channel, err := l.readChannel(section, parseID)
			if err != nil {
				return err
			}
			l.Channels[name] = channel
		}
	}
	return l.reportUnknownKeys(n, "", known)
}

func (l *loader) readChannel(n *node, parseID func(string) (string, error)) (c Channel, err error) {
	if !n.isObject() {
		return c, n.mustBe("an object").Hint(`write it as {"whitelist": ["123456789"]}`)
	}
	if whitelist := n.member("whitelist"); whitelist != nil {
		if c.Whitelist, err = readWhitelist(whitelist, parseID); err != nil {
			return c, err
		}
	}
	if unlisted := n.member("allow_unlisted_senders"); unlisted != nil {
		if c.AllowUnlistedSenders, err = unlisted.boolean(); err != nil {
			return c, err
		}
	}
	if address := n.member("api_url"); address != nil {
		if c.APIURL, err = parseString(address, parseAPIURL); err != nil {
			return c, err
		}
	}
	return c, l.reportUnknownKeys(n, "", []string{"whitelist", "allow_unlisted_senders", "api_url"})
}

// readWhitelist reads sender ids, as strings or numbers, from a list or a comma-separated string.
func readWhitelist(n *node, parseID func(string) (string, error)) ([]string, error) {
	list := n.numberAsString().commaList()
	if !list.isList() {
		return nil, list.mustBe("a list of sender ids")
	}
	var ids []string
	for _, item := range list.children {
		id, err := parseString(item.numberAsString(), parseID)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return unique(ids), nil
}

var telegramID = regexp.MustCompile(`^[1-9][0-9]{0,15}$`)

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
