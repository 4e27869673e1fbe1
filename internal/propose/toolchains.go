package propose

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
)

// place is where a lane has the language's toolchain, if that is mounted.
func (l language) place() string { return path.Join(layout.Toolchains, strings.ToLower(l.name)) }

func (l language) isAmong(places []string) bool {
	return slices.ContainsFunc(places, func(p string) bool { return mounts.Within(p, l.place()) })
}

// HasToolchain reports whether one of a lane's mounts is where init puts a language.
func HasToolchain(places []string) bool {
	return slices.ContainsFunc(languages, func(l language) bool { return l.isAmong(places) })
}

// Toolchains returns this host's mounts and variables for each language that
// init would mount at or beneath one of places. Other places are passed over.
func (h Host) Toolchains(ctx context.Context, places []string) (entries, env []string, err error) {
	for _, lang := range languages {
		if !lang.isAmong(places) {
			continue
		}
		t, err := lang.locate(h, ctx)
		if err != nil {
			return nil, nil, fault.Input("the lane had %s mounted: %w", lang.name, err).Hint("give it with --mount or --image, and not --toolchains")
		}
		entries, env = append(entries, t.mounts...), append(env, t.env...)
	}
	return entries, env, nil
}
