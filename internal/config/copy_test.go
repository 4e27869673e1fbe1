package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCopyPathsStayInTheCheckout(t *testing.T) {
	for entry, want := range map[string]string{
		"./android/local.properties": "android/local.properties", "certs/": "certs", "**/*.keystore": "**/*.keystore",
		"": "", ".": "", "../x": "", "a/../../x": "", "/etc/x": "", "~/x": "", ".git/config": "", "a/.GIT": "", "!a": "", "a\nb": "",
	} {
		if got, err := parseCopyPath(entry); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", entry, got, err)
		}
	}
}

func TestIncludeFileCountsOnlyAsItWasTrusted(t *testing.T) {
	source := Source{Checkout: t.TempDir(), TrustDir: t.TempDir()}
	want := func(text, warning string, patterns ...string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(source.Checkout, IncludeFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := source.Load()
		warnings := strings.Join(got.Warnings, "\n")
		if err != nil || !slices.Equal(got.Include, patterns) || !strings.Contains(warnings, warning) || warning == "" && warnings != "" {
			t.Errorf("%q: got %q, %q, %v", text, got.Include, warnings, err)
		}
	}
	want("*.properties\n!b*\n", "is not trusted yet")
	if accepted, err := source.Trust(); err != nil || len(accepted) != 1 || !strings.Contains(accepted[0], "*.properties, !b*") {
		t.Fatal(accepted, err)
	}
	want("\uFEFF# for the build\r\n*.properties \r\n\r\n!b*", "", "*.properties", "!b*")
	want("*.properties\n", "has changed since it was trusted")
	want("../other/key\n", "leaves the repository")
}
