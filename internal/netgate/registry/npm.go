package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var npmListArgs = []string{"config", "list", "--long"}

var npmRegistry = lazyregexp.New(`(?m)^((?:@([\w.-]+):)?registry) = "(.*)"`)

const (
	// npmrcFile is npm's global file. It is not ~/.npmrc, which Yarn 1 would put before a project's .yarnrc.
	npmrcFile = ".config/npm/npmrc"
	// pnpmStore keeps pnpm from making its store in the worktree, which is on another mount than HOME.
	pnpmStore = layout.Home + "/.local/share/pnpm/store"
)

// npmRegistries are the URLs that the person's npm installs from.
type npmRegistries struct {
	main   string
	scopes map[string]string // by name, without the @
}

// askNPM reads `npm config list`, which includes the registries of scopes and in which
// npm masks secrets. It avoids `npm config get`, which prints nothing for a URL with a
// password.
func (q *query) askNPM(ctx context.Context) error {
	out, err := q.output(ctx, npmListArgs...)
	if err != nil {
		return err
	}
	found := npmRegistries{scopes: map[string]string{}}
	for _, setting := range npmRegistry.FindAllStringSubmatch(out, -1) {
		key, scope, registry := setting[1], setting[2], q.allow(setting[3])
		switch {
		case strings.Contains(registry, "***"):
			return errors.New(key + " has a secret in its path, which cannot enter a lane")
		case scope == "":
			found.main = registry
		case registry != "":
			found.scopes[scope] = registry
		}
	}
	if found.main == "" {
		return errNoRegistry
	}
	q.mirror(found.main, "registry.npmjs.org", "registry.yarnpkg.com")
	return q.pointNodeToolsAt(found)
}

// pointNodeToolsAt configures npm, pnpm, Yarn, Bun and Corepack. It uses files in HOME
// where it can, because a project's own files outrank those, and do not outrank variables.
func (q *query) pointNodeToolsAt(r npmRegistries) error {
	yarnrcYAML, err := r.yarnrcYAML()
	if err != nil {
		return err
	}
	bunfig, err := r.bunfig(q.Mirrors["registry.npmjs.org"] != "")
	if err != nil {
		return err
	}
	npmrc := r.lines("%s=%s\n")
	q.Files = map[string]string{
		npmrcFile:               npmrc,
		".config/pnpm/rc":       npmrc + "store-dir=" + pnpmStore + "\n", // up to pnpm 10
		".config/pnpm/auth.ini": npmrc,                                   // from pnpm 11
		".yarnrc":               r.lines("%q %q\n") + yarn1Settings,
		".yarnrc.yml":           yarnrcYAML,
		".bunfig.toml":          bunfig,
	}
	q.NPM = r.main
	q.setenv("NPM_CONFIG_GLOBALCONFIG", layout.Home+"/"+npmrcFile)
	q.setenv("pnpm_config_store_dir", pnpmStore)
	q.setenv("COREPACK_NPM_REGISTRY", strings.TrimSuffix(r.main, "/"))
	// The audit is the only POST of an install, which succeeds without it. Its body could
	// carry any data, so it is not allowed. pnpm and Yarn audit only when asked to.
	q.setenv("npm_config_audit", "false")
	return nil
}

// lines formats npm's key and the URL of each registry.
func (r npmRegistries) lines(format string) string {
	var text strings.Builder
	fmt.Fprintf(&text, format, "registry", r.main)
	for _, scope := range slices.Sorted(maps.Keys(r.scopes)) {
		fmt.Fprintf(&text, format, "@"+scope+":registry", r.scopes[scope])
	}
	return text.String()
}

// yarnrcYAML returns the settings of Yarn 2 and later, which reads none of npm's.
func (r npmRegistries) yarnrcYAML() (string, error) {
	scopes := map[string]any{}
	for scope, registry := range r.scopes {
		scopes[scope] = map[string]string{"npmRegistryServer": registry}
	}
	var plainHTTP []string
	for _, registry := range append(slices.Sorted(maps.Values(r.scopes)), r.main) {
		if u, err := url.Parse(registry); err == nil && u.Scheme == "http" {
			plainHTTP = append(plainHTTP, u.Hostname())
		}
	}
	text, err := yaml.Marshal(map[string]any{
		"npmRegistryServer": r.main, "npmScopes": scopes, "unsafeHttpWhitelist": plainHTTP, "enableTelemetry": false,
	})
	return string(text), err
}

// bunfig returns Bun's settings. Bun puts them before a project's .npmrc, so they name
// the main registry only if Bun's default, the public one, does not lead there.
func (r npmRegistries) bunfig(publicLeadsToMain bool) (string, error) {
	install := map[string]any{"scopes": r.scopes}
	if !publicLeadsToMain && hostOf(r.main) != "registry.npmjs.org" {
		install["registry"] = r.main
	}
	text, err := toml.Marshal(map[string]any{"install": install})
	return string(text), err
}

// yarn1Settings keeps Yarn 1 from asking for its own updates. Its 30 s limit for a download also
// counts the time that it takes to unpack, which a machine that is busy with lanes exceeds.
const yarn1Settings = "disable-self-update-check true\nnetwork-timeout 600000\n"
