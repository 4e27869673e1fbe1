package registry

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// rememberedNPM is this machine's npm with settings of the test's own.
type rememberedNPM struct {
	t      *testing.T
	dir    string
	starts int
}

func newRememberedNPM(t *testing.T) *rememberedNPM {
	n := &rememberedNPM{t: t, dir: t.TempDir()}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(strings.ToLower(name), "npm_config_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", n.dir)
	t.Setenv("npm_config_globalconfig", filepath.Join(n.dir, "global"))
	t.Setenv("npm_config_update_notifier", "false")
	if npmFingerprint(nil) == "" {
		t.Skip("this machine has no npm whose answer can be remembered")
	}
	return n
}

func (n *rememberedNPM) write(name, text string) {
	if err := os.WriteFile(filepath.Join(n.dir, name), []byte(text), 0o600); err != nil {
		n.t.Fatal(err)
	}
}

func (n *rememberedNPM) resolve() Registry {
	n.t.Helper()
	host := func(ctx context.Context, argv []string) ([]byte, error) {
		if n.starts++; argv[1] == "--version" {
			return nil, nil // to save the test's time
		}
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir = "/"
		return cmd.Output()
	}
	found, err := Resolve(n.t.Context(), "@npm", RememberingNPM(filepath.Join(n.dir, "answer"), host), nil)
	if err != nil {
		n.t.Fatal(err)
	}
	return found
}

func TestNPMIsAskedAgainOnlyWhenItsAnswerCouldChange(t *testing.T) {
	n := newRememberedNPM(t)
	n.resolve() // this learns which files npm reads
	for _, step := range []struct {
		want   string
		change func()
	}{
		{"https://global.test/", func() { n.write("global", "registry=https://global.test/\n@a:registry=https://scope.test/\n") }},
		{"https://one.test/", func() { t.Setenv("MIRROR", "one"); n.write(".npmrc", "registry=https://${MIRROR}.test/\n") }},
		{"https://two.test/", func() { t.Setenv("MIRROR", "two") }},
		{"https://variable.test/", func() { t.Setenv("npm_config_registry", "https://variable.test/") }},
	} {
		step.change()
		asked := n.resolve()
		n.starts = 0
		t.Setenv("UNRELATED", step.want)
		remembered := n.resolve()
		if asked.NPM != step.want || !reflect.DeepEqual(remembered, asked) || n.starts > 0 {
			t.Errorf("want %s; npm said %+v, then was started %d times for %+v", step.want, asked, n.starts, remembered)
		}
	}
}

func TestNoSecretOfNPMIsRemembered(t *testing.T) {
	const secret = "k7Qw9xR2mZ4vB8nT1pL6sD3f"
	n := newRememberedNPM(t)
	n.resolve()
	for _, npmrc := range []string{
		"registry=https://me:" + secret + "@mirror.test/?key=" + secret + "\n//mirror.test/:_authToken=" + secret,
		"registry=https://mirror.test/" + secret + "/",
	} {
		n.write(".npmrc", npmrc)
		n.resolve()
		if text, err := os.ReadFile(filepath.Join(n.dir, "answer")); err != nil || strings.Contains(string(text), secret) {
			t.Errorf("with %q it keeps %s, %v", npmrc, text, err)
		}
	}
}

func TestTheAnswerOfAShimIsNotRemembered(t *testing.T) {
	n := newRememberedNPM(t)
	if err := os.WriteFile(filepath.Join(n.dir, "node"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", n.dir+":"+os.Getenv("PATH"))
	if fingerprint := npmFingerprint(nil); fingerprint != "" {
		t.Errorf("got the fingerprint %s", fingerprint)
	}
}
