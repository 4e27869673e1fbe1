package netgate

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/credential"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// A grant says what allows a request. The zero value stands for a request that nothing allows.
type grant struct {
	entry string
	// isTurn says that only the agent's API allows it, and so its body must be read.
	isTurn bool
}

func (perm permission) grantFor(scheme string, r *http.Request) grant {
	// An entry with methods or a path adds to the API's, but does not exempt a turn from being read.
	if !perm.isOpen() && perm.turns != nil && scheme == "https" && perm.turns.Serves(r) {
		return grant{entry: perm.target.Host, isTurn: true}
	}
	if allowing, ok := rule.FirstAllowing(perm.rules, rule.RequestOf(r)); ok {
		return grant{entry: allowing.String()}
	}
	return grant{}
}

// ungranted is the refusal of a request that perm has no grant for.
func (g *Gate) ungranted(perm permission, r *http.Request) *refusal {
	req := rule.RequestOf(r)
	reason := "no entry of allowed_domains has this method and path"
	switch {
	case !perm.allowed():
		return g.notAllowed(reasonUnlisted, perm.target.Entry())
	case perm.turns != nil && perm.turns.IsSearch(r) && !perm.turns.Search:
		return forbidden("the vendor's web search is turned off", fixVendorSearch).of(req)
	case perm.turns != nil:
		reason = "the agent's API takes only model turns"
	}
	refused := g.notAllowed(reason, perm.target.EntryFor(req))
	if !strings.Contains(refused.entry, "/") { // no entry could hold the request's path
		refused.fix += ", which allows every path"
	}
	return refused.of(req)
}

// judge checks the headers of a request whose method and path are allowed.
func (g *Gate) judge(f *flow, r *http.Request) *refusal {
	echoesLogin := f.secrets.Any() || f.proxy != nil && f.scheme == "http"
	switch {
	case r.Method == http.MethodConnect:
		return &refusal{status: http.StatusMethodNotAllowed, reason: "CONNECT is not sent on from inside a tunnel"}
	case echoesLogin && strings.EqualFold(r.Method, http.MethodTrace):
		return &refusal{status: http.StatusMethodNotAllowed, reason: "TRACE would echo a secret or the host's proxy login"}
	}
	if refused := g.checkDisguise(f.permission, r); refused != nil {
		return refused
	}
	if own, only := f.ownCredentials(); only {
		if place := own.Foreign(r); place != "" {
			return forbidden(place+" holds a credential other than the secret bound to this host", otherCredentialsFix(f.secrets.Names()))
		}
	}
	return nil
}

// needsPlainEntry is a refusal that only opening the whole host would lift. It names
// no entry, so that nothing offers to add it at the press of a button.
func (g *Gate) needsPlainEntry(reason string, t rule.Target) *refusal {
	return forbidden(reason, g.allowCommand(t.Entry())+", which opens the whole host")
}

// Some servers take a request's method or path from these headers and query parameters.
var (
	overrideHeaders    = []string{"x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url"}
	overrideParameters = []string{"_method", "$httpmethod"}
)

// checkDisguise refuses a request for which a server might do something other than its
// method and path say, if those are what allows it.
func (g *Gate) checkDisguise(perm permission, r *http.Request) *refusal {
	if perm.isOpen() {
		return nil
	}
	if (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength != 0 {
		return g.needsPlainEntry("a "+r.Method+" with a body could upload", perm.target)
	}
	for name := range r.Header {
		if slices.Contains(overrideHeaders, strings.ReplaceAll(strings.ToLower(name), "_", "-")) {
			return g.needsPlainEntry("its "+name+" header could change its method or path", perm.target)
		}
	}
	query, _ := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, ";", "&")) // it keeps what it can read
	for name := range query {
		if slices.Contains(overrideParameters, strings.ToLower(name)) {
			return g.needsPlainEntry("its query could change its method", perm.target)
		}
	}
	return nil
}

// ownCredentials returns the placeholders that f's target takes, and whether it takes only those.
func (f *flow) ownCredentials() (own credential.Placeholders, only bool) {
	only = (f.secrets.Any() || f.turns != nil) && !f.secrets.TakesOtherCredentials()
	return f.secrets.Placeholders(), only
}

func otherCredentialsFix(secretNames []string) string {
	if len(secretNames) == 0 {
		return "store the key with laneward secret set"
	}
	return fmt.Sprintf(`give the secret %s "other_credentials": true in your own config.json`, secretNames[0])
}
