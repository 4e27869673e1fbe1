package secrets

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestAValueIsFoundInOrder(t *testing.T) {
	dir, env := t.TempDir(), ""
	f := Finder{Getenv: func(string) string { return env }, Vault: Vault{filepath.Join(dir, "vault")}, Checkout: dir}
	b := Binding{Name: "KEY"}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600) }
	for _, step := range []struct {
		want string
		add  func() error
	}{
		{"", func() error { return nil }},
		{"dotenv", func() error { return write(".env", "\ufeffKEY=first\r\nexport KEY=\"dotenv\"\r\n") }},
		{"local", func() error { return write(".env.local", "KEY=local") }},
		{"stored", func() error { return f.Vault.Set("KEY", "\ufeffstored\r\n") }},
		{"shell", func() error { env = "shell"; return nil }},
		{"asked", func() error { b.Command = []string{"printf", `asked\r\nlogin: me\n`}; return nil }},
	} {
		if err := step.add(); err != nil {
			t.Fatal(err)
		}
		if got, err := f.Find(t.Context(), b); got != step.want || err != nil || f.IsPersistent(b) != (got != "") {
			t.Errorf("got %q, %v; want %q", got, err, step.want)
		}
	}
	if f.IsPersistent(Binding{Name: "ONLY_IN_THE_SHELL"}) {
		t.Error("a service would not have the shell's variables")
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	f := Finder{Getenv: func(string) string { return "made-up\nvalue" }, Vault: Vault{t.TempDir()}}
	_, multiline := f.Find(t.Context(), Binding{Name: "KEY"})
	_, failed := f.Find(t.Context(), Binding{Name: "KEY", Command: []string{"sh", "-c", "echo made-up; echo made-up >&2; exit 1"}})
	_, silent := f.Find(t.Context(), Binding{Name: "KEY", Command: []string{"true"}})
	for _, err := range []error{
		multiline, failed, silent, f.Vault.Set("made-up", "x"), f.Vault.Set("../KEY", "x"), f.Vault.Set("https_proxy", "x"),
		f.Vault.Set("KEY", strings.Repeat("made-up", MaxValue)), f.Vault.Remove("KEY"),
	} {
		if !fault.IsInput(err) || strings.Contains(fmt.Sprint(err, fault.HintOf(err)), "made-up") {
			t.Errorf("got %v", err)
		}
	}
}

func TestVaultIsPrivate(t *testing.T) {
	v := Vault{filepath.Join(t.TempDir(), "vault")}
	for _, err := range []error{v.Set("B", "b"), v.Set("A", "a"), v.Set("C", "c"), v.Remove("C")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if names, err := v.Names(); !slices.Equal(names, []string{"A", "B"}) || err != nil {
		t.Errorf("got %q, %v", names, err)
	}
	if info, err := os.Stat(filepath.Join(v.Dir, "A")); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
