package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func (s site) allow(entry string) error {
	return s.EditRepository(func(section map[string]any) {
		list, _ := section["allowed_domains"].([]any)
		section["allowed_domains"] = append(list, entry)
	})
}

func (s site) userText() string {
	text, err := os.ReadFile(s.UserFile)
	s.must(err)
	return strings.ReplaceAll(string(text), s.Checkout, "REPO")
}

func TestEditKeepsTheRest(t *testing.T) {
	const section = "{\n      \"allowed_domains\": [\n        \"a.test\"\n      ]\n    }"
	const added = "\n  \"repositories\": {\n    \"REPO\": " + section + "\n  }"
	for before, after := range map[string]string{
		`{}`:                                   "{" + added + "\n}",
		"\ufeff{\"z\":1e400, \"a\":\"<\"\r\n}": "\ufeff{\"z\":1e400, \"a\":\"<\"," + strings.ReplaceAll(added, "\n", "\r\n") + "\r\n}",
		`{"repositories": {"/b": {}}}`:         "{\"repositories\": {\"/b\": {},\n    \"REPO\": " + section + "}}",
		`{"repositories": {"REPO/": {}} }`:     `{"repositories": {"REPO/": ` + section + `} }`,
	} {
		s := newSite(t)
		s.user(before)
		s.must(s.allow("a.test"))
		equal(t, s.userText(), after)
	}
}

func TestEditFollowsALinkAndKeepsTheMode(t *testing.T) {
	s := newSite(t)
	target := filepath.Join(t.TempDir(), "dotfile.json")
	s.must(os.MkdirAll(filepath.Dir(s.UserFile), 0o700))
	s.must(os.Symlink(target, s.UserFile))
	refused(t, s.allow("a.test"), "does not exist")

	s.write(target, "{}")
	s.must(os.Chmod(target, 0o640))
	s.must(s.allow("a.test"))
	s.UserFile = target
	equal(t, s.load().AllowedDomains, []string{"a.test"})
	info, err := os.Stat(target)
	s.must(err)
	equal(t, info.Mode(), 0o640)
}

func TestARefusedEditLosesNothing(t *testing.T) {
	s := newSite(t)
	for text, want := range map[string]string{`{"a": 1,}`: "trailing comma", `{"version": 2}`: "upgrade", `{}`: "public suffix"} {
		s.user(text)
		refused(t, s.allow("*.com"), want)
		equal(t, s.userText(), text)
	}
}

func TestConcurrentEditsAllCount(t *testing.T) {
	s := newSite(t)
	var group errgroup.Group
	for i := range 16 {
		group.Go(func() error { return s.allow(fmt.Sprintf("host%d.test", i)) })
	}
	s.must(group.Wait())
	equal(t, len(s.load().AllowedDomains), 16)
}
