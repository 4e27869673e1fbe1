package node

import (
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source/sourcetest"
)

func TestAProjectsRegistriesAreAllowedForDownloads(t *testing.T) {
	var r language.Recipe
	addRegistries(&r, sourcetest.Dir(t,
		".npmrc", "registry=https://registry.npmjs.org\r\n@corp:registry = https://a.example.test/npm/\r\n# registry=https://old.example.test\r\n",
		".yarnrc.yml", "npmScopes:\n  corp:\n    npmRegistryServer: 'https://b.example.test'\n",
		"bunfig.toml", "[install]\nregistry = \"${REGISTRY}\"\n"))
	if want := []string{"GET,HEAD a.example.test", "GET,HEAD b.example.test"}; !slices.Equal(r.Domains, want) {
		t.Errorf("got %q, want %q", r.Domains, want)
	}
}
