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

// mountPoint returns the directory in a lane at which the host's toolchain for l is mounted.
func (l language) mountPoint() string { return path.Join(layout.Toolchains, strings.ToLower(l.name)) }

// isMountedAt reports whether one of the mount targets is at or under l's mount point.
func (l language) isMountedAt(targets []string) bool {
	return slices.ContainsFunc(targets, func(p string) bool { return mounts.Within(p, l.mountPoint()) })
}

// HasToolchain reports whether one of a lane's mount targets is where init mounts a toolchain.
func HasToolchain(targets []string) bool {
	return slices.ContainsFunc(languages, func(l language) bool { return l.isMountedAt(targets) })
}

// Toolchains returns the mounts and environment variables that give a lane this host's
// toolchains. It covers each language that an earlier lane, perhaps on another host,
// had at one of the mount targets. It ignores targets that belong to no language.
func (h Host) Toolchains(ctx context.Context, targets []string) (entries, env []string, err error) {
	for _, lang := range languages {
		if !lang.isMountedAt(targets) {
			continue
		}
		t, err := lang.findToolchain(h, ctx)
		if err != nil {
			return nil, nil, fault.Input("the lane had %s mounted: %w", lang.name, err).Hint("give it with --mount or --image, and not --toolchains")
		}
		entries = append(entries, t.mounts...)
		env = append(env, t.env...)
	}
	return entries, env, nil
}
