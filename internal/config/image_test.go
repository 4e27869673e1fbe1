package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestPackagesOfAllLayersJoinWithoutTrust(t *testing.T) {
	s := newSite(t)
	s.user(`{"image": {"packages": ["make", "ShellCheck"]}}`)
	s.project(`{"image": {"packages": ["make", "g++", "libstdc++-12-dev", "python3.11", "R"]}}`)
	got := s.load()
	equal(t, got.Image.Packages, []string{"R", "ShellCheck", "g++", "libstdc++-12-dev", "make", "python3.11"})
	equal(t, got.Warnings, nil)
}

func TestOnlyPlainPackageNamesAreAccepted(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{
		"", "-y", "git-", "gcc=12", "gcc/sid", "gcc:i386", "lib*", "?essential", "@group", "./a", "a.deb", "a.rpm", "https://a.test/a",
		"a b", "a,b", "a;id", "$(id)", "a\n", strings.Repeat("a", 101),
	} {
		s.project(fmt.Sprintf(`{"image": {"packages": [%q]}}`, name))
		_, err := s.Load()
		refused(t, err, "not a plain package name")
	}
	refused(t, CheckPackages(make([]string, maxPackages+1)...), "more than 200")
}

func TestArgsAndTargetAreTrustedWithTheirContainerfile(t *testing.T) {
	s := untrustedSite(t)
	project := func(options string) {
		s.project(`{"image": {"containerfile": ".laneward/Containerfile", ` + options + `}}`)
	}
	s.user(`{"image": {"containerfile": "/mine/Containerfile", "args": {"MINE": "1"}}}`)
	mine := Build{Containerfile: "/mine/Containerfile", Args: map[string]string{"MINE": "1"}}

	project(`"args": {"VARIANT": 22}, "target": "dev"`)
	equal(t, s.load().Image.Build, mine)
	s.trust()
	equal(t, s.load().Image.Build, Build{s.inRepo(".laneward/Containerfile"), map[string]string{"VARIANT": "22"}, "dev"})
	for _, changed := range []string{`"args": {"VARIANT": 20}, "target": "dev"`, `"args": {"VARIANT": 22}`} {
		project(changed)
		equal(t, s.load().Image.Build, mine)
	}

	for options, want := range map[string]string{
		`"args": ["A=1"]`: "an object", `"args": {"A=B": "1"}`: "name of an argument", `"target": "--x"`: "name of a stage",
	} {
		project(options)
		_, err := s.Load()
		refused(t, err, want)
	}
	s.project(`{"image": {"target": "dev"}}`)
	_, err := s.Load()
	refused(t, err, "goes with image.containerfile")
}
