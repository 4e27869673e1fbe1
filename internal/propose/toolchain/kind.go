package toolchain

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
)

// A Kind is a language's toolchain, with the places that a lane can get it from.
type Kind struct {
	Name string
	// Image is the official image. DefaultTag is its tag when no version is known.
	Image, DefaultTag string
	// TagParts is how many numbers a tag has: one in node:22, two in python:3.12.
	TagParts int
	// Packages are the Debian packages that have it, for a host with no toolchain to mount and no image registry.
	Packages []string
	// ToolPackages are those of Packages that another image for the language, such as a devcontainer's, may lack.
	ToolPackages []string

	program string // its name on the PATH
	// installs match the same program where version managers keep it. A relative pattern starts at the home directory.
	installs []string
	// inspect describes the installation that program belongs to. Its error says why a lane cannot use that.
	inspect func(h Host, ctx context.Context, program string) (Toolchain, error)
}

var kinds = []*Kind{&Node, &Python, &Go, &Rust, &Java, &maven, &gradle}

// A Toolchain is one installation on the host, with the mounts and environment
// variables that let a lane use it. One that cannot be mounted may still have a version.
type Toolchain struct {
	Version     string
	Mounts, Env []string
	// Packages are the Debian packages that supply what is not mounted.
	Packages []string
}

// Find returns an installation of kind that a lane can mount, and whose version is in all the
// ranges. It prefers the one on the PATH, and then the newest that a version manager has.
//
// If there is none, the error says why the one on the PATH will not do, and the
// Toolchain is that one, with no mounts unless only its version is wrong.
func (h Host) Find(ctx context.Context, kind *Kind, ranges ...version.Range) (Toolchain, error) {
	onPath, pathErr := h.try(ctx, kind, kind.program, ranges)
	if pathErr == nil {
		return onPath, nil
	}
	var newest Toolchain
	for _, program := range h.installed(kind) {
		t, err := h.try(ctx, kind, program, ranges)
		if err == nil && version.IsNewer(t.Version, newest.Version) {
			newest = t
		}
	}
	if newest.Version == "" {
		return onPath, pathErr
	}
	return newest, nil
}

// try inspects the installation of program, and checks its version.
func (h Host) try(ctx context.Context, kind *Kind, program string, ranges []version.Range) (Toolchain, error) {
	t, err := kind.inspect(h, ctx, program)
	if err != nil {
		return Toolchain{Version: t.Version}, err
	}
	for _, wanted := range ranges {
		if !wanted.Allows(t.Version) {
			return t, fmt.Errorf("this host has %s, and the project asks for %s", t.Version, wanted)
		}
	}
	return t, nil
}

// installed returns the programs of kind that version managers have installed.
func (h Host) installed(kind *Kind) (programs []string) {
	if h.Home == "" {
		return nil
	}
	for _, pattern := range kind.installs {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(h.Home, pattern)
		}
		matches, _ := filepath.Glob(pattern)
		programs = append(programs, matches...)
	}
	return programs
}

// IsImage reports whether image is the official one of k, with any tag.
func (k *Kind) IsImage(image string) bool {
	return strings.HasPrefix(path.Base(image)+":", k.Image+":")
}

// isMountedAt reports whether one of a lane's mount targets belongs to a toolchain of k.
func (k *Kind) isMountedAt(targets []string) bool {
	mountPoint := path.Join(layout.Toolchains, strings.ToLower(k.Name))
	return slices.ContainsFunc(targets, func(p string) bool { return mounts.Within(p, mountPoint) })
}

// AnyMounted reports whether one of a lane's mount targets is where init mounts a toolchain.
func AnyMounted(targets []string) bool {
	return slices.ContainsFunc(kinds, func(k *Kind) bool { return k.isMountedAt(targets) })
}

// Replacing returns the mounts and environment variables that give a lane this host's
// toolchains. It covers each language that an earlier lane, perhaps on another host,
// had at one of the mount targets. It ignores targets that belong to no language.
func (h Host) Replacing(ctx context.Context, targets []string) (entries, env []string, err error) {
	for _, kind := range kinds {
		if !kind.isMountedAt(targets) {
			continue
		}
		t, err := h.Find(ctx, kind)
		if err != nil {
			return nil, nil, fault.Input("the lane had %s mounted: %w", kind.Name, err).Hint("give it with --mount or --image, and not --toolchains")
		}
		entries = append(entries, t.Mounts...)
		env = append(env, t.Env...)
	}
	return entries, env, nil
}
