// Package mounts checks the host paths that the person mounts into a lane, read-only.
// Call Absolute on an entry from the command line, then Resolve to check it and get a
// Mount.
package mounts

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
)

// Mount is a host path, with its links resolved, and where the lane sees it.
type Mount struct{ Source, Target string }

// Protected is a host directory that no mount may overlap. What describes it in an
// error.
type Protected struct{ Path, What string }

// Absolute makes the host path of HOST_PATH[:PATH] absolute, and expands a ~ in either.
func Absolute(entry string) (string, error) {
	source, target, renamed := strings.Cut(entry, ":")
	if source == "" {
		return "", fault.Input("mount %q has no host path", entry).Hint("write HOST_PATH or HOST_PATH:PATH")
	}
	if rest, ok := strings.CutPrefix(source, "~/"); ok { // a shell does not expand the ~ in --mount=~/x
		source = filepath.Join(os.Getenv("HOME"), rest)
	}
	source, err := filepath.Abs(source)
	if renamed {
		source += ":" + ExpandTarget(target)
	}
	return source, err
}

// ExpandTarget puts the lane's HOME in place of the ~ that a path in the lane starts with.
func ExpandTarget(target string) string {
	if target == "~" || strings.HasPrefix(target, "~/") {
		return layout.Home + target[1:]
	}
	return target
}

// Resolve checks an absolute HOST_PATH[:PATH], and returns its Mount.
//
// A read-only mount does not stop a connection to a socket or a write to a FIFO or
// device, so Resolve refuses a path that holds one. It cannot see one that appears
// later.
func Resolve(entry string, protected []Protected) (Mount, error) {
	return ResolveWithRecords(entry, protected, "")
}

// ResolveWithRecords is Resolve, but searches a large tree again only if it has changed.
// It keeps its notes in the directory records, which only the caller may be able to write to.
func ResolveWithRecords(entry string, protected []Protected, records string) (Mount, error) {
	written, target, renamed := strings.Cut(entry, ":")
	if !renamed {
		target = written
	}
	target = filepath.Clean(ExpandTarget(strings.TrimSuffix(target, ":ro")))
	source, err := filepath.EvalSymlinks(written)
	if err != nil {
		return Mount{}, fault.Input("cannot mount %s: %w", written, errors.Unwrap(err)).Hint("name a file or directory of this machine")
	}
	for _, p := range protected {
		if p.Path == "" {
			continue
		}
		if path := resolveLinks(p.Path); Within(source, path) || Within(path, source) {
			return Mount{}, fault.Input("cannot mount %s: it overlaps %s (%s)", written, p.What, p.Path).Hint("mount only the directory that the lane needs")
		}
	}
	if err := checkContent(source, records); err != nil {
		return Mount{}, err
	}
	return Mount{source, target}, checkTarget(written, target)
}

// resolveLinks resolves the links of a path that may not exist yet.
func resolveLinks(path string) string {
	target, err := filepath.EvalSymlinks(path)
	dir := filepath.Dir(path)
	if err != nil && dir != path {
		return filepath.Join(resolveLinks(dir), filepath.Base(path))
	}
	return target
}

// Within reports whether the clean path is dir or lies beneath it.
func Within(path, dir string) bool {
	return dir == "/" || strings.HasPrefix(path+"/", dir+"/")
}

// checkTarget refuses a place in the container that the sandbox needs for itself.
func checkTarget(source, target string) error {
	hint := "give it another place: --mount " + source + ":/mnt/" + filepath.Base(source)
	if !filepath.IsAbs(target) || strings.Contains(target, ":") {
		return fault.Input("cannot mount %s at %q: that must be an absolute path or start with ~/, and mounts are always read-only", source, target).Hint("%s", hint)
	}
	for _, reserved := range []string{layout.Worktree, layout.Baked, "/run", "/proc", "/sys", "/dev"} {
		if Within(target, reserved) || Within(reserved, target) {
			return fault.Input("cannot mount %s at %s: the sandbox needs %s", source, target, reserved).Hint("%s", hint)
		}
	}
	for _, reserved := range []string{layout.Home, "/tmp", "/var/tmp", "/etc/hosts", "/etc/resolv.conf", "/bin/git", "/usr/bin/git", "/usr/local/bin/git"} {
		if Within(reserved, target) {
			return fault.Input("cannot mount %s at %s: it would cover the sandbox's %s", source, target, reserved).Hint("%s", hint)
		}
	}
	return nil
}

// Toolchain returns the directory of the toolchain that m is a part of, or "". Its bin joins the PATH.
func (m Mount) Toolchain() string {
	rest, ok := strings.CutPrefix(m.Target, layout.Toolchains+"/")
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return filepath.Join(layout.Toolchains, name)
}
