package node

import (
	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// registrySetting matches a registry's URL in the settings of npm, Yarn or Bun, for all packages or for a scope.
var registrySetting = lazyregexp.New(`(?m)^\s*"?(?:(?:@[\w.-]+:)?registry|npmRegistryServer)"?[ =:]+["']?(https?://[^\s"'$]+)`)

// addRegistries allows downloads from the registries that the project names, which outrank that of @npm.
func addRegistries(r *language.Recipe, dir source.Dir) {
	for _, file := range []string{".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml"} {
		for _, m := range registrySetting.FindAllStringSubmatch(dir.Text(file), -1) {
			if !publicRegistryURL.MatchString(m[1] + "/") {
				r.Domains = lists.AppendNew(r.Domains, registry.DownloadEntries(m[1])...)
			}
		}
	}
}
