package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// The indexes of crates.io. Cargo uses the sparse one from 1.70 on.
const (
	cratesSparseIndex = "https://index.crates.io/"
	CratesGitIndex    = "https://github.com/rust-lang/crates.io-index"
)

// cargoOffline starts a cargo whose proxy cannot exist. No stable command prints cargo's
// index URL. But asked for a crate, this cargo fails before it sends a packet, and names
// the URL that it wanted: in the error, or since cargo 1.96 in its log.
var cargoOffline = []string{
	"env", "no_proxy=", "NO_PROXY=", "CARGO_LOG=network::fetch=debug", "CARGO_HTTP_PROXY=none://none", "CARGO_NET_RETRY=0",
	"CARGO_NET_OFFLINE=false", "CARGO_NET_GIT_FETCH_WITH_CLI=false", "CARGO_TERM_QUIET=false", "cargo", "--color=never",
}

var (
	sparseIndex = lazyregexp.New("[`\"](https?://[^`\"]+/)(?:config\\.json|la/ne/laneward-probe)[`\"]")
	gitIndex    = lazyregexp.New("failed to fetch `(https?://[^`]+)`")
)

// askCargo allows cargo's index, and the host from which that index says to download
// crates.
func (q *query) askCargo(ctx context.Context) error {
	output := q.probeCargo(ctx, "info", "--registry=crates-io", "laneward-probe")
	isOld := !sparseIndex.MatchString(output) && !gitIndex.MatchString(output) // info came with cargo 1.82
	if isOld {
		output = q.probeCargo(ctx, "install", "laneward-probe")
	}

	sparse, git := sparseIndex.FindStringSubmatch(output), gitIndex.FindStringSubmatch(output)
	switch {
	case sparse != nil && sparse[1] == cratesSparseIndex:
		q.allow(cratesSparseIndex)
	case sparse != nil:
		q.replaceCratesIO("sparse+" + q.allowSparseIndex(ctx, sparse[1]))
	case git != nil && git[1] != CratesGitIndex:
		q.replaceCratesIO(q.allowWith(GitFetchEntries, git[1]))
	case git != nil && isOld: // it may know no other index, and the lane's cargo may be newer
		q.allowWith(GitFetchEntries, CratesGitIndex)
		q.allow(cratesSparseIndex)
	case git != nil:
		q.allowWith(GitFetchEntries, CratesGitIndex)
		q.setenv("CARGO_REGISTRIES_CRATES_IO_PROTOCOL", "git") // or the lane would ask the sparse index
	default:
		return errors.New("it named no index")
	}
	return nil
}

// probeCargo runs a command of cargoOffline, and returns all that it printed.
func (q *query) probeCargo(ctx context.Context, args ...string) string {
	out, err := q.run(ctx, slices.Concat(cargoOffline, args))
	output := fmt.Sprint(string(out), err)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		output += string(exit.Stderr)
	}
	return output
}

// allowSparseIndex is allow for a sparse index. It also allows the host of its downloads.
func (q *query) allowSparseIndex(ctx context.Context, index string) string {
	index = q.allow(index)
	var config struct {
		Downloads string `json:"dl"`
	}
	if body, _ := q.fetch(ctx, index+"config.json"); json.Unmarshal(body, &config) == nil {
		q.allow(config.Downloads)
	}
	return index
}

// replaceCratesIO points the lane's cargo at a mirror. No variable can do that, so the lane gets a config file.
func (q *query) replaceCratesIO(source string) {
	q.Files = map[string]string{".cargo/config.toml": fmt.Sprintf(
		"[source.crates-io]\nreplace-with = \"mirror\"\n\n[source.mirror]\nregistry = %q\n", source)}
}
