package registry

import (
	"context"
	"strings"

	"github.com/BurntSushi/toml"
)

// uvProbe makes uv print its indexes as pip's options. It resolves nothing, and uses no network.
var uvProbe = []string{"uv", "pip", "compile", "/dev/null", "--emit-index-url", "--no-header", "--offline", "--no-cache"}

// uvIndexes returns the indexes that uv is configured with.
func (q *query) uvIndexes(ctx context.Context) (found pythonIndexes, err error) {
	out, err := q.run(ctx, uvProbe)
	for line := range strings.Lines(string(out)) {
		switch option, index, _ := strings.Cut(strings.TrimSpace(line), " "); option {
		case "--index-url":
			found.main = index
		case "--extra-index-url":
			found.extras = append(found.extras, index)
		}
	}
	return found, err
}

// uvConfig returns the uv.toml for a lane's HOME. A project's own settings outrank it.
func (p pythonIndexes) uvConfig() (string, error) {
	text, err := toml.Marshal(struct {
		Index    string   `toml:"index-url,omitempty"`
		Extras   []string `toml:"extra-index-url,omitempty"`
		Insecure []string `toml:"allow-insecure-host,omitempty"`
		LinkMode string   `toml:"link-mode"` // the cache and the worktree are on different mounts
	}{p.main, p.extras, p.trustedHosts, "copy"})
	return string(text), err
}
