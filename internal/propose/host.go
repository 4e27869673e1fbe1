package propose

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/mounts"
)

// Host is the machine whose toolchains may be mounted.
type Host struct {
	// Run returns what a program prints.
	Run func(ctx context.Context, argv ...string) (string, error)
	// Protected are the directories that no mount may overlap.
	Protected []mounts.Protected
	// Mounted are the mounts that the person's settings have already.
	Mounted []string
	// Image, if set, is a base image that is going to stay.
	Image string
}

// RunOnHost runs a program outside any repository, whose files could otherwise
// choose what a version manager starts or downloads.
func RunOnHost(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	out, err := cmd.Output()
	return string(out), err
}

// A toolchain is a language's tools on the host. One that cannot be mounted may
// still have a version.
type toolchain struct {
	version     string
	mounts, env []string
}

// ask runs a program that answers in n lines.
func (h Host) ask(ctx context.Context, n int, argv ...string) ([]string, error) {
	out, err := h.Run(ctx, argv...)
	lines := strings.Split(strings.TrimSpace(out), "\n")
	if err != nil || len(lines) != n {
		return nil, fmt.Errorf("this host has no working %s", argv[0])
	}
	return lines, nil
}

// mount adds pairs of a host path and its place among the lane's toolchains,
// provided that a lane would accept them.
func (h Host) mount(t toolchain, pairs ...string) (toolchain, error) {
	for pair := range slices.Chunk(pairs, 2) {
		entry := pair[0] + ":" + filepath.Join(layout.Toolchains, pair[1])
		if _, err := mounts.Resolve(entry, h.Protected); err != nil {
			return t, err
		}
		t.mounts = append(t.mounts, entry)
	}
	return t, nil
}

// ownPrefix fails for a directory that other software is installed in too.
func ownPrefix(prefix string) error {
	home, _ := os.UserHomeDir()
	if slices.Contains([]string{"/", "/usr", "/usr/local", home, filepath.Join(home, ".local")}, prefix) {
		return scattered(prefix)
	}
	return nil
}

func scattered(where string) error {
	return fmt.Errorf("this host's, in %s, has no directory of its own to mount", where)
}

// within reports whether dir holds name itself, and not a link out of it.
func within(dir, name string) bool {
	dir, dirErr := filepath.EvalSymlinks(dir)
	target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	return dirErr == nil && err == nil && mounts.Within(target, dir)
}

// inEveryImage are libraries that the default image and the official ones share.
var inEveryImage = strings.Fields("libc.so.6 libdl.so.2 libgcc_s.so.1 libm.so.6 libpthread.so.0 librt.so.1 libstdc++.so.6 libutil.so.1 libz.so.1")

// portable fails if program needs a library that is neither in every image nor
// in one of the directories that come along, and returns those that are in the latter.
func portable(program string, along ...string) (own []string, err error) {
	f, err := elf.Open(program)
	if err != nil {
		return nil, fmt.Errorf("%s is not a native program", program)
	}
	defer f.Close()
	needed, err := f.ImportedLibraries()
	for _, lib := range needed {
		switch {
		case slices.ContainsFunc(along, func(dir string) bool { return within(dir, lib) }):
			own = append(own, lib)
		case !slices.Contains(inEveryImage, lib) && !strings.HasPrefix(lib, "ld-linux"):
			return nil, fmt.Errorf("%s needs this host's %s", program, lib)
		}
	}
	return own, err
}
