package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// cargoProbe is a command that makes cargo reveal its index URL, which no stable
// command prints. It asks for a crate through a proxy that cannot exist. Cargo fails
// before it sends a packet, and names the URL that it wanted: in the error, or since
// cargo 1.96 in its log.
var cargoProbe = []string{
	"env", "no_proxy=", "NO_PROXY=", "CARGO_LOG=network::fetch=debug", "cargo", "--color=never",
	`--config=http.proxy="none://none"`, "--config=net.retry=0", "--config=net.offline=false",
	"--config=net.git-fetch-with-cli=false", "--config=term.quiet=false",
	"info", "--registry=crates-io", "laneward-probe",
}

var (
	sparseIndex = regexp.MustCompile("[`\"](https?://[^`\"]+/)(?:config\\.json|la/ne/laneward-probe)[`\"]")
	gitIndex    = regexp.MustCompile("failed to fetch `(https?://[^`]+)`")
)

// askCargo allows cargo's index, and the host from which that index says to download
// crates.
func (q *query) askCargo(ctx context.Context) error {
	out, err := q.run(ctx, cargoProbe)
	output := fmt.Sprint(string(out), err)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		output += string(exit.Stderr)
	}

	var source string
	if m := sparseIndex.FindStringSubmatch(output); m != nil {
		index := q.allow(m[1])
		source = "sparse+" + index
		var config struct {
			Downloads string `json:"dl"`
		}
		if body, _ := q.fetch(ctx, index+"config.json"); json.Unmarshal(body, &config) == nil {
			q.allow(config.Downloads)
		}
	} else if m := gitIndex.FindStringSubmatch(output); m != nil {
		source = q.allowWith(GitFetchEntries, m[1])
	} else {
		return errors.New("`cargo info`, which came with cargo 1.82, named no index")
	}
	// A source replacement cannot be set by a variable, so the lane gets a config file.
	if strings.Contains(output, "replaced source") {
		q.Files = map[string]string{".cargo/config.toml": fmt.Sprintf(
			"[source.crates-io]\nreplace-with = \"mirror\"\n\n[source.mirror]\nregistry = %q\n", source)}
	} else if !strings.HasPrefix(source, "sparse+") {
		q.setenv("CARGO_REGISTRIES_CRATES_IO_PROTOCOL", "git") // or the lane would ask the sparse index
	}
	return nil
}
