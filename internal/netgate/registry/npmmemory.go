package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// An npmAnswer is what the host's npm said when it was last asked.
type npmAnswer struct {
	// ConfigFiles are the files of settings that npm named.
	ConfigFiles []string
	// Fingerprint is that of npm's inputs when it gave Listing. It is "" if there is no Listing.
	Fingerprint string
	// Listing has the lines of npm's settings that name a registry, without credentials.
	Listing string
}

// RememberingNPM returns a Run for Resolve that starts the host's npm, which is slow, only when
// its answer could have changed. host must run programs in the root directory, with this
// process's environment. The answer is kept in file, unless it may hold a token.
func RememberingNPM(file string, host Run) Run {
	return func(ctx context.Context, argv []string) ([]byte, error) {
		if argv[0] != "npm" {
			return host(ctx, argv)
		}
		last := readNPMAnswer(file)
		fingerprint := npmFingerprint(last.ConfigFiles)
		stillHolds := fingerprint != "" && fingerprint == last.Fingerprint
		asksForListing := slices.Equal(argv[1:], npmListArgs)
		switch {
		case stillHolds && asksForListing:
			return []byte(last.Listing), nil
		case stillHolds && slices.Equal(argv[1:], []string{"--version"}):
			return nil, nil // Resolve only wants to know that it starts
		}

		out, err := host(ctx, argv)
		if err == nil && asksForListing && fingerprint != "" {
			newNPMAnswer(string(out), last.ConfigFiles, fingerprint).write(file)
		}
		return out, err
	}
}

// newNPMAnswer keeps what may be kept of npm's output. fingerprint was taken with those
// files before npm started. The listing is left out unless they are the files that npm
// read, and have not changed meanwhile, so the first answer only tells which they are.
func newNPMAnswer(out string, files []string, fingerprint string) npmAnswer {
	answer := npmAnswer{ConfigFiles: npmConfigFiles(out)}
	if len(files) == 0 || !slices.Equal(files, answer.ConfigFiles) || npmFingerprint(files) != fingerprint {
		return answer
	}
	var listing strings.Builder
	for _, setting := range npmRegistry.FindAllStringSubmatch(out, -1) {
		location := new(query).allow(setting[3])
		if _, path, _ := parseSite(location); rule.MayHoldToken(path) || strings.Contains(location, "***") {
			return answer
		}
		fmt.Fprintf(&listing, "%s = \"%s\"\n", setting[1], location)
	}
	answer.Fingerprint, answer.Listing = fingerprint, listing.String()
	return answer
}

// readNPMAnswer returns no answer for a file that is missing or damaged.
func readNPMAnswer(file string) (answer npmAnswer) {
	text, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(text, &answer) != nil {
		return npmAnswer{}
	}
	return answer
}

func (a npmAnswer) write(file string) {
	text, _ := json.Marshal(a) // strings always encode
	if old, _ := os.ReadFile(file); !slices.Equal(old, text) {
		_ = renameio.WriteFile(file, text, 0o600) // on failure npm is asked again
	}
}
