package registry

import (
	"context"
	"errors"
	"slices"
	"testing"
)

// withoutInfo is run for a cargo that is older than its command info.
func withoutInfo(run Run) Run {
	return func(ctx context.Context, argv []string) ([]byte, error) {
		if slices.Contains(argv, "info") {
			return nil, errors.New("error: no such command: `info`")
		}
		return run(ctx, argv)
	}
}

func TestCargoWithoutInfo(t *testing.T) {
	host := newMachine(t, "cargo")
	r := resolve(t, "@cargo", withoutInfo(host.run), runMissing)
	if !slices.Contains(r.Allowed, "GET,HEAD index.crates.io") || !slices.Contains(r.Allowed, "GET,HEAD static.crates.io") || len(r.Files)+len(r.Env) > 0 {
		t.Errorf("got %+v, want the public index and no setting", r)
	}

	index := serve(t, nil)
	host.write(t, ".cargo/config.toml", "[source.crates-io]\nreplace-with = 'corp'\n[source.corp]\nregistry = 'http://"+index+"/index.git'\n")
	wantEqual(t, resolve(t, "@cargo", withoutInfo(host.run), runMissing).Allowed, "GET,HEAD "+index, "POST "+index+"/index.git/git-upload-pack")
}

func TestCargoThatKnowsOnlyTheGitIndexAllowsBoth(t *testing.T) {
	cargo := func(context.Context, []string) ([]byte, error) {
		return []byte("failed to fetch `" + CratesGitIndex + "`"), nil
	}
	r := resolve(t, "@cargo", withoutInfo(cargo), runMissing)
	wantEqual(t, r.Allowed, append(GitFetchEntries(CratesGitIndex), "GET,HEAD index.crates.io")...)
	wantEqual(t, r.Env)
}
