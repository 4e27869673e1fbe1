// Package credential finds a credential in a request that is not one of a lane's
// placeholders. With someone else's key, a lane could store the repository in that
// person's account at a host that was allowed only for the owner's. Call Foreign.
//
// It knows credentials by the names of the headers and query parameters that carry
// them. It does not see one in a body, in a path or under an unusual name.
package credential

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// minKeyLength is the shortest value that counts as a key where identifiers are common too.
const minKeyLength = 16

// These match a name that squash has reduced.
var (
	headerName = lazyregexp.New(`(authorization|authentication|auth|token|key|secret|password|credentials?|jwt|signature)$`)
	queryName  = lazyregexp.New(`^(key|sig)$|(authorization|auth|token|(api|access|subscription)key|secret|password|credentials?|jwt|signature)$`)
	// harmlessName matches names that end like a credential's, but identify no account.
	harmlessName = lazyregexp.New(`(idempotency|websocket|cache|partition|routing)key$|(csrf|xsrf|page|pagination|next|continuation|cursor|sync)token$`)
)

// longWord matches a run of the characters that keys are made of, if it is long enough to be one.
var longWord = lazyregexp.New(`[A-Za-z0-9_+/-]{20,}`)

// Placeholders are the texts that stand for the secrets that are bound to a host.
type Placeholders []string

// Foreign names a place in r that holds another credential, such as "the Authorization
// header". It returns "" if there is none. It quotes no value and nothing of the query.
func (p Placeholders) Foreign(r *http.Request) (place string) {
	for name, values := range r.Header {
		if slices.ContainsFunc(values, func(value string) bool { return p.isForeignHeader(squash(name), value) }) {
			return fmt.Sprintf("the %.40s header", name)
		}
	}
	// Split by hand, because url.ParseQuery drops the parameters that only some servers accept.
	for parameter := range strings.FieldsFuncSeq(r.URL.RawQuery, func(c rune) bool { return c == '&' || c == ';' }) {
		name, value, _ := strings.Cut(parameter, "=")
		name, _ = url.QueryUnescape(name) // "" if no server could read it as a credential's name
		if isNamedBy(queryName, squash(name)) && len(value) >= minKeyLength && looksRandom(value) && !slices.Contains(p, value) {
			return "the query"
		}
	}
	return ""
}

func (p Placeholders) isForeignHeader(name, value string) bool {
	switch {
	case value == "", name == "proxyauthorization": // that one is for the gate, and goes no further
		return false
	case name == "cookie":
		return slices.ContainsFunc(strings.Split(value, ";"), p.isForeignCookie)
	case name == "secwebsocketprotocol":
		// A browser's WebSocket cannot set headers, so some APIs take their key as a subprotocol.
		return hasKey(p.removedFrom(value))
	case len(value) < minKeyLength && (strings.HasSuffix(name, "key") || strings.HasSuffix(name, "token")):
		return false // a server issues no key so short; this is the likes of X-Project-Key: ABC
	}
	return isNamedBy(headerName, name) && !p.isOwn(value)
}

func (p Placeholders) isForeignCookie(cookie string) bool {
	_, value, _ := strings.Cut(cookie, "=")
	return value != "" && !p.isOwn(value)
}

// isOwn reports whether a credential is a placeholder, with at most some short words
// around it such as "Bearer".
func (p Placeholders) isOwn(value string) bool {
	if words := strings.Fields(value); len(words) > 0 && strings.EqualFold(words[0], "Basic") {
		return len(words) == 2 && p.isOwnLogin(words[1])
	}
	rest := p.removedFrom(value)
	return rest != value && !hasKey(rest)
}

// isOwnLogin is isOwn for the base64 of USER:PASSWORD. Servers take a key in either half.
func (p Placeholders) isOwnLogin(encoded string) bool {
	if slices.Contains(p, encoded) {
		return true // the secret is the whole encoded login, as npm's _auth is
	}
	login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return false
	}
	user, password, _ := strings.Cut(string(login), ":")
	hasPlaceholder := slices.Contains(p, user) || slices.Contains(p, password)
	return hasPlaceholder && !hasKey(p.removedFrom(string(login)))
}

// DropForeignCookies removes from a reply's header the cookies that Foreign would
// refuse, so that a client which keeps cookies is not refused for sending them back.
func (p Placeholders) DropForeignCookies(reply http.Header) {
	if cookies := reply["Set-Cookie"]; cookies != nil {
		reply["Set-Cookie"] = slices.DeleteFunc(cookies, func(line string) bool {
			cookie, _, _ := strings.Cut(line, ";")
			return p.isForeignCookie(cookie)
		})
	}
}

func (p Placeholders) removedFrom(text string) string {
	for _, placeholder := range p {
		text = strings.ReplaceAll(text, placeholder, " ")
	}
	return text
}

// hasKey reports whether text has a long word that looks random.
func hasKey(text string) bool {
	return slices.ContainsFunc(longWord.FindAllString(text, -1), looksRandom)
}

// looksRandom reports whether word has digits, or letters of both cases.
func looksRandom(word string) bool {
	hasBothCases := word != strings.ToLower(word) && word != strings.ToUpper(word)
	return hasBothCases || strings.ContainsAny(word, "0123456789")
}

func isNamedBy(pattern *lazyregexp.Regexp, name string) bool {
	return pattern.MatchString(name) && !harmlessName.MatchString(name)
}

// squash reduces a name to its letters in lower case, since servers read X-Api-Key and x_api_key alike.
func squash(name string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' {
			return c
		}
		return -1
	}, strings.ToLower(name))
}
