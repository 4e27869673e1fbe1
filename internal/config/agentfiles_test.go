package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestAgentFilesComeOnlyFromThePerson(t *testing.T) {
	source := Source{Checkout: t.TempDir(), TrustDir: t.TempDir(), UserFile: filepath.Join(t.TempDir(), "config.json")}
	write := func(file, text string) {
		t.Helper()
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(filepath.Join(source.Checkout, ProjectFile), `{"agent_files": ["~/Documents"]}`)
	both := func(top, section string) string {
		return fmt.Sprintf(`{"agent_files": %s, "repositories": {%q: {"agent_files": %s}}}`, top, source.Checkout, section)
	}
	for text, want := range map[string][]string{
		`{}`:                  nil,
		`{"agent_files": []}`: {},
		both(`["@default", "~/a"]`, `["~/b", "@default"]`): {"~/b", "@default", "~/a"},
		both(`["~/a"]`, `[]`):                              {},
		both(`[]`, `["@default"]`):                         {},
	} {
		write(source.UserFile, text)
		if got, err := source.Load(); err != nil || !reflect.DeepEqual(got.AgentFiles, want) {
			t.Errorf("%s: got %#v, %v", text, got.AgentFiles, err)
		}
	}
	for _, bad := range []string{`false`, `"~/a"`, `["skills"]`, `[1]`} {
		write(source.UserFile, `{"agent_files": `+bad+`}`)
		if _, err := source.Load(); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
}
