package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

// The kernel stores root's labels even where SELinux is off.
func TestRootLabelsItsOwnMountsAndFollowsNoLink(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root may set a label")
	}
	etc, persons := t.TempDir(), t.TempDir()
	file := filepath.Join(etc, "hosts")
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(persons, filepath.Join(etc, "link")); err != nil {
		t.Fatal(err)
	}
	err := labelReadOnlyMounts(&engine.Container{Mounts: []specs.Mount{
		{Source: etc, Options: []string{"ro", "z"}}, {Source: persons, Options: []string{"ro"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{etc: true, file: true, persons: false} {
		if labelledForContainers(path) != want {
			t.Errorf("%s is labelled: %v", path, !want)
		}
	}
}
