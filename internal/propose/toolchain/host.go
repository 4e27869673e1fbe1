// Package toolchain finds the installations of languages on this host that a lane can use through mounts.
package toolchain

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
	// Run runs a program and returns what it prints.
	Run func(ctx context.Context, argv ...string) (string, error)
	// Protected are the directories that no mount may overlap.
	Protected []mounts.Protected
	// Home is the person's home directory, where version managers keep their installations.
	Home string
}

// ThisHost returns the machine that Laneward runs on.
func ThisHost(protected []mounts.Protected) Host {
	home, _ := os.UserHomeDir() // without one, only the PATH is searched
	return Host{Run: runOnHost, Protected: protected, Home: home}
}

// runOnHost runs a program and returns what it prints. It runs it in "/", because inside a
// repository, files such as .nvmrc could choose what a version manager starts or downloads.
func runOnHost(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	return string(out), err
}

// queryLines runs a program that should print exactly n lines, and returns them.
func (h Host) queryLines(ctx context.Context, n int, argv ...string) ([]string, error) {
	out, err := h.Run(ctx, argv...)
	lines := strings.Split(strings.TrimSpace(out), "\n")
	if err != nil || len(lines) != n {
		return nil, fmt.Errorf("this host has no working %s", filepath.Base(argv[0]))
	}
	return lines, nil
}

// addMounts adds mounts to t. Each pair is a host path and a path under the lane's
// toolchains directory. It returns an error for a mount that a lane would refuse.
func (h Host) addMounts(t Toolchain, pairs ...string) (Toolchain, error) {
	for pair := range slices.Chunk(pairs, 2) {
		entry := pair[0] + ":" + filepath.Join(layout.Toolchains, pair[1])
		if _, err := mounts.Resolve(entry, h.Protected); err != nil {
			return t, err
		}
		t.Mounts = append(t.Mounts, entry)
	}
	return t, nil
}

// checkDedicated returns an error for an installation prefix that other software shares, such as /usr.
func checkDedicated(prefix string) error {
	home, _ := os.UserHomeDir()
	if slices.Contains([]string{"/", "/usr", "/usr/local", home, filepath.Join(home, ".local")}, prefix) {
		return notDedicatedError(prefix)
	}
	return nil
}

func notDedicatedError(where string) error {
	return fmt.Errorf("this host's, in %s, has no directory of its own to mount", where)
}

// contains reports whether name exists in dir, and is not a link that leads out of it.
func contains(dir, name string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	return err == nil && mounts.Within(target, dir)
}

// commonLibraries are the shared libraries that the default image and all official ones have.
var commonLibraries = strings.Fields("libc.so.6 libdl.so.2 libgcc_s.so.1 libm.so.6 libpthread.so.0 librt.so.1 libstdc++.so.6 libutil.so.1 libz.so.1")

// checkLibraries returns an error if program needs a shared library that a lane would lack:
// one that is neither in commonLibraries nor in mountedDirs. It returns the libraries
// that the program needs from mountedDirs.
func checkLibraries(program string, mountedDirs ...string) (fromMounts []string, err error) {
	f, err := elf.Open(program)
	if err != nil {
		return nil, fmt.Errorf("%s is not a native program", program)
	}
	defer f.Close()
	needed, err := f.ImportedLibraries()
	for _, lib := range needed {
		switch {
		case slices.ContainsFunc(mountedDirs, func(dir string) bool { return contains(dir, lib) }):
			fromMounts = append(fromMounts, lib)
		case !slices.Contains(commonLibraries, lib) && !strings.HasPrefix(lib, "ld-linux"):
			return nil, fmt.Errorf("%s needs this host's %s", program, lib)
		}
	}
	return fromMounts, err
}
