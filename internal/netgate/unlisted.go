package netgate

// Unlisted returns the entry that would allow a URL's host, and the command that adds
// that entry. Both are empty if the policy already lists the host. It resolves no
// name, so a listed host may still be refused because of its address.
func (g *Gate) Unlisted(rawURL string) (entry, fix string, err error) {
	_, t, err := parseURL(rawURL)
	if err != nil || g.currentPolicy().permissionFor(t).allowed {
		return "", "", err
	}
	return t.Entry(), g.allowCommand(t.Entry()), nil
}

// LogUnlisted logs a refusal for a request that the caller did not send because
// Unlisted reported its host.
func (g *Gate) LogUnlisted(rawURL string) {
	if _, t, err := parseURL(rawURL); err == nil {
		g.log.refused(t, g.notAllowed(reasonUnlisted, t.Entry()))
	}
}
