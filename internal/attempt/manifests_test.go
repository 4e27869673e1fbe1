package attempt

import "testing"

func TestManifestNames(t *testing.T) {
	for name, want := range map[string]bool{
		"go.work": true, "requirements-dev.txt": true, "settings.gradle.kts": true, "libs.versions.toml": true, "bun.lockb": true,
		"requirements.md": false, "go.mod.bak": false, "gradle": false, "main.go": false,
	} {
		if isManifest(name) != want {
			t.Errorf("isManifest(%q) = %t", name, !want)
		}
	}
}
