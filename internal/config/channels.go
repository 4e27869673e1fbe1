package config

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Channel says who may steer through one chat service.
type Channel struct {
	Whitelist            []string // sender ids
	AllowUnlistedSenders bool
	APIURL               string // empty for the service's own
}

// senderIDs reads an entry of each channel's whitelist.
var senderIDs = map[string]func(string) (string, error){"telegram": parseTelegramID}

func readChannels(l *loader, n *node) error {
	switch {
	case n.parent.parent != nil:
		return n.errorf("belongs at the top of the file")
	case !n.isObject():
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
	return l.reportUnknown(n, "", known)
}

func (l *loader) readChannel(n *node, parseID func(string) (string, error)) (c Channel, err error) {
	if !n.isObject() {
		return c, n.mustBe("an object").Hint(`write it as {"whitelist": ["123456789"]}`)
	}
	if whitelist := n.member("whitelist"); whitelist != nil {
		if whitelist = whitelist.numberAsString().commaList(); !whitelist.isList() {
			return c, whitelist.mustBe("a list of sender ids")
		}
		for _, item := range whitelist.children {
			id, err := parseString(item.numberAsString(), parseID)
			if err != nil {
				return c, err
			}
			c.Whitelist = append(c.Whitelist, id)
		}
		c.Whitelist = unique(c.Whitelist)
	}
	if unlisted := n.member("allow_unlisted_senders"); unlisted != nil {
		var ok bool
		if c.AllowUnlistedSenders, ok = unlisted.scalar.(bool); !ok {
			return c, unlisted.mustBe("true or false")
		}
	}
	if address := n.member("api_url"); address != nil {
		c.APIURL, err = parseString(address, parseAPIURL)
	}
	if err != nil {
		return c, err
	}
	return c, l.reportUnknown(n, "", []string{"whitelist", "allow_unlisted_senders", "api_url"})
}

var telegramID = regexp.MustCompile(`^[1-9][0-9]{0,15}$`)

func parseTelegramID(s string) (string, error) {
	if s = strings.TrimSpace(s); !telegramID.MatchString(s) {
		return "", fault.Input("must be a user's numeric id, not a name, a phone number, a group or a pattern").
			Hint("write to the bot, and laneward serve prints your id")
	}
	return s, nil
}

// parseAPIURL keeps the token, which goes with every request, off an open wire.
// Its errors do not quote s, into which the token may have been pasted.
func parseAPIURL(s string) (string, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(s), "/"))
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(s, "?#") || strings.Contains(u.Path, ":") {
		return "", errors.New("must be a server's address such as https://api.telegram.org, with no token, password or query")
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	if local := addr.IsLoopback() || u.Hostname() == "localhost"; u.Scheme != "https" && (u.Scheme != "http" || !local) {
		return "", errors.New("must be https, or http on this machine's loopback")
	}
	return u.String(), nil
}
