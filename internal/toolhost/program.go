package toolhost

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const (
	// programDir is where the tools' container has this program, read-only. The guest
	// cannot do its work: the parsers import net, and would slow every call of git.
	programDir  = "/run/laneward/program"
	programName = "laneward"
	loaderName  = "loader"
)

// A program is this program, in a form that runs in any image.
type program struct {
	// files holds the host's path for each file of programDir, by name.
	files map[string]string
	// argv starts it in the container.
	argv []string
}

// libraryLine matches a library's name and path in what a dynamic loader lists.
var libraryLine = lazyregexp.New(`(?m)^\s*(\S+) => (/.*) \(0x[0-9a-f]+\)$`)

// findProgram describes the ELF program at path. A release is static. One that was built
// with cgo, as go install does, brings the host's loader and libraries, because the
// image's may be older or of another kind.
func findProgram(ctx context.Context, path string) (program, error) {
	p := program{files: map[string]string{programName: path}, argv: []string{programDir + "/" + programName}}
	loader, err := loaderOf(path)
	if loader == "" {
		return p, err
	}
	list, err := exec.CommandContext(ctx, loader, "--list", path).Output()
	if err != nil {
		return program{}, fmt.Errorf("%s --list: %w", loader, err)
	}
	for _, library := range libraryLine.FindAllStringSubmatch(string(list), -1) {
		p.files[filepath.Base(library[1])] = library[2]
	}
	p.files[loaderName] = loader
	p.argv = []string{programDir + "/" + loaderName, "--library-path", programDir, programDir + "/" + programName}
	return p, nil
}

// loaderOf returns the dynamic loader of a program, or "" if it is static.
func loaderOf(path string) (string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}

// runningProgram is the file that this process runs, even after an upgrade has replaced it.
func runningProgram() string { return fmt.Sprintf("/proc/%d/exe", os.Getpid()) }

// stage makes the directory dir, with p's files in it.
//
// The installed files cannot be mounted: root's service account may not reach them, and
// SELinux would need them relabelled. So they are copied once, and each container gets
// hard links to the copies, which outlast a change of version.
func (h *Host) stage(ctx context.Context, p program, dir string) error {
	unlock, err := filelock.Wait(ctx, programCopies(h.Dirs).Lock)
	if err != nil {
		return err
	}
	defer unlock()
	cache := programCopies(h.Dirs).Path
	for _, needed := range []string{cache, dir} {
		if err := os.MkdirAll(needed, 0o755); err != nil {
			return err
		}
	}
	used := map[string]bool{}
	for name, source := range p.files {
		copied, err := cachedCopy(cache, name, source)
		if err != nil {
			return err
		}
		used[copied] = true
		if err := dirtree.Mirror(filepath.Join(cache, copied), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return removeUnused(cache, used)
}

// cachedCopy returns the name of source's copy in cache, and makes that if it is missing.
func cachedCopy(cache, name, source string) (string, error) {
	in, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer in.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(in.Fd()), &stat); err != nil {
		return "", err
	}
	// Not the time of modification, which a package manager may set to the same for every version.
	name = fmt.Sprintf("%s.%x.%x.%x", name, stat.Ino, stat.Size, stat.Ctim.Nano())
	path := filepath.Join(cache, name)
	if _, err := os.Stat(path); err == nil {
		return name, nil
	}
	out, err := renameio.NewPendingFile(path, renameio.WithTempDir(cache), renameio.WithStaticPermissions(0o555))
	if err != nil {
		return "", err
	}
	defer out.Cleanup() //nolint:errcheck // removeUnused removes what this leaves
	if _, err := io.Copy(out.File, in); err != nil {
		return "", err
	}
	return name, out.CloseAtomicallyReplace()
}

// removeUnused removes the copies of other versions.
func removeUnused(cache string, used map[string]bool) error {
	entries, err := os.ReadDir(cache)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if used[entry.Name()] {
			continue
		}
		if err := os.Remove(filepath.Join(cache, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
