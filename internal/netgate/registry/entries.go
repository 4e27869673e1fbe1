package registry

import (
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// sharedHosts serve anyone's files, and the first segments of a path say whose. An owner
// can read what was asked of their part, so an entry must not cover the other owners'.
var sharedHosts = []struct {
	name          *lazyregexp.Regexp
	ownerSegments int
}{
	{lazyregexp.New(`^storage\.googleapis\.com$`), 1},
	{lazyregexp.New(`^s3([.-](dualstack\.)?[a-z0-9-]+)?\.amazonaws\.com$`), 1},
	{lazyregexp.New(`^(github|codeload\.github|raw\.githubusercontent)\.com$`), 2},
}

// downloadSites lists, for the entry of a public registry, the other places that its
// downloads lead to. A mirror's cannot be known in advance.
var downloadSites = map[string][]string{
	// Large modules and toolchains are redirected to this bucket.
	"GET,HEAD proxy.golang.org": {"GET,HEAD storage.googleapis.com/proxy-golang-org-prod"},
	"GET,HEAD pypi.org":         {"GET,HEAD files.pythonhosted.org"},
	"GET,HEAD index.crates.io":  {"GET,HEAD static.crates.io"},
	"GET,HEAD maven.google.com": {"GET,HEAD dl.google.com/dl/android/maven2"},
	// Some mirrors of the index name crates.io's API for downloads, which redirects them.
	"GET,HEAD crates.io": {"GET,HEAD static.crates.io"},
	// Before it fetches this index, cargo asks GitHub's API whether it has changed.
	"GET,HEAD github.com/rust-lang/crates.io-index": {
		"GET,HEAD static.crates.io", "GET,HEAD api.github.com/repos/rust-lang/crates.io-index/commits",
	},
}

// DownloadEntries returns the allowed_domains entries that let a lane download from the
// site of an http or https URL, and upload nothing. For any other input, including a
// wildcard host, it returns none.
//
// They cover the whole host, since mirrors keep archives at other paths than their index,
// and since the URL's path may hold a token. On a shared host they cover only the URL's
// bucket or repository. That is true only of the shared hosts that this package knows.
func DownloadEntries(location string) []string {
	site, path, ok := parseSite(location)
	if !ok {
		return nil
	}
	site.Methods = "GET,HEAD"
	if site.Path, ok = ownerPath(site.Host, path); !ok {
		return nil
	}
	entry, err := rule.Normalize(site.String())
	if err != nil {
		return nil
	}
	return append([]string{entry}, downloadSites[entry]...)
}

// GitFetchEntries is DownloadEntries for a git repository. A fetch also needs a POST to
// git-upload-pack, whereas a push goes to git-receive-pack. That POST is left out if its
// path may hold a token, because entries are logged and stored in bundles.
func GitFetchEntries(location string) []string {
	entries := DownloadEntries(location)
	site, path, _ := parseSite(location)
	if len(entries) == 0 || rule.MayHoldToken(path) {
		return entries
	}
	repositories := []string{strings.TrimSuffix(path, "/")}
	if name := repositories[0]; name != "" && !strings.HasSuffix(name, ".git") {
		repositories = append(repositories, name+".git") // GitLab redirects there
	}
	site.Methods = "POST"
	for _, repository := range repositories {
		site.Path = repository + "/git-upload-pack"
		if entry, err := rule.Normalize(site.String()); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// parseSite returns the plain rule for the host and port of an http or https URL, and
// the URL's escaped path.
func parseSite(location string) (site rule.Rule, path string, ok bool) {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return rule.Rule{}, "", false
	}
	hostport := u.Host
	if u.Port() == "" {
		hostport += ":443" // Entry gives the bare name, which covers port 80 too
	}
	target, err := rule.ParseTarget(hostport)
	if err != nil {
		return rule.Rule{}, "", false
	}
	site, err = rule.Parse(target.Entry())
	return site, u.EscapedPath(), err == nil
}

// ownerPath returns the start of path that names its owner on a shared host, and "" on
// any other host. It fails if a shared host's path names no owner.
func ownerPath(host, path string) (string, bool) {
	for _, shared := range sharedHosts {
		if !shared.name.MatchString(host) {
			continue
		}
		segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
		if len(segments) < shared.ownerSegments || slices.Contains(segments[:shared.ownerSegments], "") {
			return "", false
		}
		return "/" + strings.Join(segments[:shared.ownerSegments], "/"), true
	}
	return "", true
}
