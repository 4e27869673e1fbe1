package image

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/imagereg"
)

func TestOnlyTheLoginOfOneRegistryIsLent(t *testing.T) {
	files := []string{"", "missing"}
	for _, text := range []string{
		`{"auths": {"a.test": {"auth": "first"}, "b.test": {}}, "credsStore": "desktop"}`,
		`not JSON`,
		`{"auths": {"a.test": {"auth": "second"}, "a.test/team": {"auth": "team"}, "a.test:5000": {"auth": "port"},
			"https://index.docker.io/v1/": {"auth": "hub"}}}`,
	} {
		file := filepath.Join(t.TempDir(), "auth.json")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	for name, want := range map[string]map[string]engine.Login{
		"a.test/team/app:1": {"a.test": {Auth: "first"}, "a.test/team": {Auth: "team"}},
		"node:22":           {"https://index.docker.io/v1/": {Auth: "hub"}},
		"b.test/app":        nil,
	} {
		if got := imagereg.ReadLogins(files, registryOf(name)).Auths; !maps.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
