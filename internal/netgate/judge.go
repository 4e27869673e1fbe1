package netgate

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/laneward/laneward/internal/netgate/credential"
	"github.com/laneward/laneward/internal/netgate/netlog"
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
	if perm.turns != nil && !perm.isOpen() {
		if scheme == "https" && perm.turns.Serves(r) {
			return grant{entry: perm.target.Host, isTurn: true}
		}
		if perm.turns.MayBeTurn(r) {
			return grant{}
		}
	}
	if allowing, ok := rule.FirstAllowing(perm.rules, rule.RequestOf(r)); ok {
		return grant{entry: allowing.String()}
	}
	return grant{}
}

// ReasonOnlyTurns is the reason of each refusal at the agent's API that an entry with a path would lift.
const ReasonOnlyTurns = "the agent's API takes only model turns"

// unlisted is the refusal of a target that perm allows nothing.
func (g *Gate) unlisted(perm permission) *refusal {
	switch {
	case perm.closed != nil:
		return perm.closed
	case perm.restoredBy != "":
		return forbidden("the agent's API was revoked", g.allowCommand(perm.restoredBy))
	case perm.isAPI:
		return g.needsPlainEntry("the agent's API takes only the agent's own turns, over TLS", perm)
	}
	return g.notAllowed(netlog.ReasonUnlisted, perm.target.Entry())
}

// ungranted is the refusal of a request that perm has no grant for.
func (g *Gate) ungranted(perm permission, r *http.Request) *refusal {
	req := rule.RequestOf(r)
	reason := "no entry of allowed_domains has this method and path"
	switch {
	case !perm.allowed():
		return g.unlisted(perm)
	case perm.turns != nil && perm.turns.IsSearch(r) && !perm.turns.Search:
		return forbidden("the vendor's web search is turned off", fixVendorSearch).of(req)
	case perm.turns != nil && perm.turns.MayBeTurn(r):
		return g.needsPlainEntry(ReasonOnlyTurns, perm).of(req)
	case perm.turns != nil:
		reason = ReasonOnlyTurns
	case req.MayClimb():
		reason += ", which may be read as having a . or .. segment"
	case perm.isReadOnly() && req.Method != http.MethodGet && req.Method != http.MethodHead:
		reason += "; the host is read-only"
	}
	refused := g.notAllowed(reason, perm.target.EntryFor(req.WithoutToken()))
	refused.fix += ExcessOf(refused.entry)
	return refused.of(req)
}

// ExcessOf returns a shell comment for the command that adds the entry suggested for a
// request. It is empty unless the entry could not hold the request's method or path.
func ExcessOf(entry string) string {
	r, _ := rule.Parse(entry) // a suggested entry is valid
	switch {
	case r.IsPlain():
		return "  # opens the whole host"
	case r.Path == "":
		return "  # allows every path"
	case r.Methods == "":
		return "  # allows every method"
	}
	return ""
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
	if name := f.secrets.Misplaced(r); name != "" && f.scheme == "https" {
		return forbidden("the secret "+name+" is not bound to this method and path", "bind it there too, and run the lane again")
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
func (g *Gate) needsPlainEntry(reason string, perm permission) *refusal {
	remark := "  # opens the whole host"
	if perm.isAPI {
		remark = "  # lets the agent send the repository anywhere"
	}
	return forbidden(reason, g.allowCommand(perm.target.Entry())+remark)
}

// checkDisguise refuses a request that is allowed for its method and path, if a server
// might do something other than those say.
func (g *Gate) checkDisguise(perm permission, r *http.Request) *refusal {
	if perm.isOpen() {
		return nil
	}
	if reason := rule.DisguiseOf(r); reason != "" {
		return g.needsPlainEntry(reason, perm)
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
