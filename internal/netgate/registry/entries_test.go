package registry

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// allows reports whether entries allow a request, which is written METHOD HOST:PORT/PATH.
func allows(t *testing.T, entries []string, request string) bool {
	t.Helper()
	method, address, _ := strings.Cut(request, " ")
	hostport, path, _ := strings.Cut(address, "/")
	target, err := rule.ParseTarget(hostport)
	if err != nil {
		t.Fatal(err)
	}
	set, err := rule.NewSet(entries)
	if err != nil {
		t.Fatal(err)
	}
	_, ok := rule.FirstAllowing(set.Rules(target), rule.Request{Method: method, Path: "/" + path})
	return ok
}

func TestDownloadEntries(t *testing.T) {
	for location, want := range map[string][]string{
		"https://me:hunter2@NPM.example.test/mAdeUp7x2KqLw9Zr4TbV/?key=1": {"GET,HEAD npm.example.test"},
		"http://mirror.example.test:8081/npm/":                            {"GET,HEAD mirror.example.test:8081"},
		"http://mirror.example.test:80":                                   {"GET,HEAD mirror.example.test"},
		"http://[2001:db8::1]:8081/":                                      {"GET,HEAD [2001:db8::1]:8081"},
		"https://pypi.org/simple":                                         {"GET,HEAD pypi.org", "GET,HEAD files.pythonhosted.org"},
		"https://index.crates.io/":                                        {"GET,HEAD index.crates.io", "GET,HEAD static.crates.io"},
		"https://crates.io/api/v1/crates":                                 {"GET,HEAD crates.io", "GET,HEAD static.crates.io"},
		"https://storage.googleapis.com/ours/{crate}/{version}":           {"GET,HEAD storage.googleapis.com/ours"},
		"https://s3.eu-west-1.amazonaws.com/ours/a.whl":                   {"GET,HEAD s3.eu-west-1.amazonaws.com/ours"},
		"https://ours.s3.amazonaws.com/a.whl":                             {"GET,HEAD ours.s3.amazonaws.com"},
		"https://storage.googleapis.com/":                                 nil,
		"https://storage.googleapis.com/../theirs":                        nil,
		"https://github.com/org":                                          nil,
		"https://*.example.test/":                                         nil,
		"file:///cache":                                                   nil,
	} {
		wantEqual(t, DownloadEntries(location), want...)
	}
}

func TestTheGoProxysStorageIsOpenAtOneBucket(t *testing.T) {
	entries := DownloadEntries("https://proxy.golang.org")
	for request, want := range map[string]bool{
		"GET storage.googleapis.com:443/proxy-golang-org-prod/00-example.test:big-v1.0.0.zip": true,
		"PUT storage.googleapis.com:443/proxy-golang-org-prod/a":                              false,
		"GET storage.googleapis.com:443/theirs/a":                                             false,
		"GET storage.googleapis.com:443/proxy-golang-org-prod-theirs/a":                       false,
		"GET storage.googleapis.com:443/proxy-golang-org-prod/../theirs/a":                    false,
		"GET theirs.storage.googleapis.com:443/proxy-golang-org-prod/a":                       false,
	} {
		if got := allows(t, entries, request); got != want {
			t.Errorf("%s: allowed is %v", request, got)
		}
	}
}

func TestGitFetchEntries(t *testing.T) {
	entries := GitFetchEntries("https://github.com/rust-lang/crates.io-index")
	for request, want := range map[string]bool{
		"GET github.com:443/rust-lang/crates.io-index/info/refs":              true,
		"POST github.com:443/rust-lang/crates.io-index/git-upload-pack":       true,
		"GET api.github.com:443/repos/rust-lang/crates.io-index/commits/HEAD": true,
		"GET static.crates.io:443/crates/a/1.0.0/download":                    true,
		"POST github.com:443/rust-lang/crates.io-index/git-receive-pack":      false,
		"POST github.com:443/theirs/a/git-upload-pack":                        false,
		"GET github.com:443/theirs/a":                                         false,
	} {
		if got := allows(t, entries, request); got != want {
			t.Errorf("%s: allowed is %v", request, got)
		}
	}
	wantEqual(t, GitFetchEntries("https://git.example.test/"), "GET,HEAD git.example.test", "POST git.example.test/git-upload-pack")
	wantEqual(t, GitFetchEntries("https://git.example.test/mAdeUp7x2KqLw9Zr4TbV/index.git"), "GET,HEAD git.example.test")
	wantEqual(t, GitFetchEntries("ssh://git.example.test/index.git"))
}
