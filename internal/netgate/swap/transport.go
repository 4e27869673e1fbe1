package swap

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// An Uncheckable error says why a reply could not be searched for secrets, and so was
// dropped. Its text is fixed, so it can be shown to the lane.
type Uncheckable string

func (u Uncheckable) Error() string { return string(u) }

const (
	errUpgrade  Uncheckable = "only WebSocket can be upgraded to at a host that has a secret"
	errEncoding Uncheckable = "the reply is in an encoding that cannot be checked for secrets"
	errPartial  Uncheckable = "a partial reply cannot be checked for secrets"
)

// Transport returns a transport that puts b's secrets into each request, sends it with
// next, and takes them out of the reply. The caller must give it only https requests
// to b's target, and must not show the lane any error but an Uncheckable, because those
// of net/http quote what the origin sent.
func (b Bound) Transport(next http.RoundTripper) http.RoundTripper { return transport{b, next} }

type transport struct {
	bound Bound
	next  http.RoundTripper
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	header := req.Header.Clone()
	askForReadableReply(header)
	conceal := insertSecrets(header, t.bound.revealerFor(req))
	// Every secret of the host is concealed, also one that this request's path does not get.
	for _, secret := range t.bound.bindings {
		conceal = append(conceal, secret.conceal...)
	}
	// Scrub the headers of 1xx replies too. This hook runs before ReverseProxy's, which
	// sends them to the lane.
	req = req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		Got1xxResponse: func(_ int, h textproto.MIMEHeader) error {
			conceal.scrubHeader(http.Header(h))
			return nil
		},
	}))
	req.Header = header
	reply, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if err := conceal.scrubResponse(reply); err != nil {
		reply.Body.Close()
		return nil, err
	}
	return reply, nil
}

// revealerFor replaces the placeholders of those secrets that req's method and path may carry.
func (b Bound) revealerFor(req *http.Request) *strings.Replacer {
	var pairs []string
	for _, secret := range b.bindings {
		if !secret.withheld && secret.covers(b.target, req) {
			pairs = append(pairs, secret.Placeholder, secret.Value)
		}
	}
	return strings.NewReplacer(pairs...)
}

// covers reports whether the binding's domains include req, which is for t.
func (b binding) covers(t rule.Target, req *http.Request) bool {
	return slices.ContainsFunc(b.domains.Rules(t), func(r rule.Rule) bool {
		return r.IsPlain() || r.Allows(rule.RequestOf(req)) && rule.DisguiseOf(req) == ""
	})
}

// Misplaced returns the name of a secret whose placeholder req carries, although it is
// bound only to other methods or paths, or "". The origin would just reject that key.
func (b Bound) Misplaced(req *http.Request) (name string) {
	for _, secret := range b.bindings {
		if secret.withheld || secret.covers(b.target, req) {
			continue
		}
		without := req.Header.Clone()
		insertSecrets(without, strings.NewReplacer(secret.Placeholder, ""))
		if !maps.EqualFunc(without, req.Header, slices.Equal) {
			return secret.Name
		}
	}
	return ""
}

// askForReadableReply asks for a reply that the scrubber can read. A secret could slip
// past it in a range of the body, or in a compression other than gzip.
func askForReadableReply(h http.Header) {
	for _, name := range []string{"Range", "If-Range", "Sec-WebSocket-Extensions"} {
		h.Del(name)
	}
	if strings.Contains(h.Get("Accept-Encoding"), "gzip") {
		h.Set("Accept-Encoding", "gzip")
	} else {
		h.Set("Accept-Encoding", "identity")
	}
}

// insertSecrets replaces placeholders with values in h, also inside a Basic login. It
// returns a scrubber for the logins that it encoded anew.
func insertSecrets(h http.Header, reveal *strings.Replacer) (logins scrubber) {
	for _, values := range h {
		for i, value := range values {
			values[i] = reveal.Replace(value)
			scheme, given, _ := strings.Cut(value, " ")
			if !strings.EqualFold(scheme, "Basic") {
				continue
			}
			given = strings.TrimSpace(given)
			login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(given, "="))
			if err != nil {
				continue
			}
			if revealed := reveal.Replace(string(login)); revealed != string(login) {
				sent := base64.StdEncoding.EncodeToString([]byte(revealed))
				values[i] = scheme + " " + sent
				logins = append(logins, replacement{[]byte(sent), []byte(given)})
			}
		}
	}
	return logins
}
