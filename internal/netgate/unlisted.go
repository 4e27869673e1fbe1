package netgate

import "github.com/laneward/laneward/internal/netgate/rule"

// Unlisted returns the entry that would allow a tool's request, and the command that
// adds that entry. Both are empty if the policy already allows it. With no method,
// any entry for the host will do. It resolves no name, so a listed host may still be
// refused because of its address.
func (g *Gate) Unlisted(method, rawURL string) (entry, fix string, err error) {
	_, refused, err := g.checkListed(method, rawURL)
	if refused == nil || refused.entry == "" { // the gate itself explains a refusal that no entry should lift
		return "", "", err
	}
	return refused.entry, refused.fix, nil
}

// LogUnlisted logs a refusal for a request that the caller did not send because
// Unlisted reported it.
func (g *Gate) LogUnlisted(method, rawURL string) {
	if t, refused, _ := g.checkListed(method, rawURL); refused != nil {
		g.log.refused(t, refused)
	}
}

func (g *Gate) checkListed(method, rawURL string) (rule.Target, *refusal, error) {
	r, t, err := parseRequest(method, rawURL)
	if err != nil {
		return t, nil, err
	}
	perm := g.currentPolicy().permissionFor(t, false)
	if perm.allowsByRule(rule.RequestOf(r)) || method == "" && perm.allowed() {
		return t, nil, nil
	}
	return t, g.ungranted(perm, r), nil
}
