package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lists"
)

// agentOwner owns the agent's files in the image. Before an image's first start,
// Podman copies every file whose owner keep-id maps to another id. In a pod, whose
// account is 1000, the ids above that map to themselves, so these files are spared.
const agentOwner = 60000

// agentFiles are the host's agent program, as Push gives it.
type agentFiles struct {
	mounts  []mounts.Mount
	scripts map[string]string
}

// An agentFile is a file, directory or link of a mount.
type agentFile struct {
	// target is its path in the lane, and name its path in root.
	target, name string
	root         *os.Root
	info         fs.FileInfo
}

// targets returns the places in the lane of the mounts and the scripts.
func (a agentFiles) targets() []string {
	targets := slices.Collect(maps.Keys(a.scripts))
	for _, m := range a.mounts {
		targets = append(targets, m.Target)
	}
	return lists.SortedSet(targets)
}

// bins returns the bin directory of each toolchain that the files are a part of.
func (a agentFiles) bins() (bins []string) {
	for _, target := range a.targets() {
		bins = append(bins, filepath.Join(mounts.Mount{Target: target}.Toolchain(), "bin"))
	}
	return lists.SortedSet(bins)
}

// stamp returns a hash that changes when one of the files is changed or replaced.
func (a agentFiles) stamp() (string, error) {
	sum := sha256.New()
	for _, target := range slices.Sorted(maps.Keys(a.scripts)) {
		fmt.Fprintf(sum, "%q %q\n", target, a.scripts[target])
	}
	err := a.walk(func(f agentFile) error {
		// The inode counts too, because npm may give every version of a file the same time.
		inode := f.info.Sys().(*syscall.Stat_t).Ino
		fmt.Fprintf(sum, "%q %o %d %d %d\n", f.target, f.info.Mode(), f.info.Size(), f.info.ModTime().UnixNano(), inode)
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// walk visits all that the mounts hold. It follows no link.
func (a agentFiles) walk(visit func(agentFile) error) error {
	for _, target := range a.targets() {
		if target != filepath.Clean(target) || (mounts.Mount{Target: target}).Toolchain() == "" {
			return fmt.Errorf("the agent's file %q is not beneath %s", target, layout.Toolchains)
		}
	}
	for _, m := range a.mounts {
		if err := walkMount(m, visit); err != nil {
			return fault.Host("cannot read the agent's program at %s: %w", m.Source, err).Hint("install the agent again, or put it in the lane's image")
		}
	}
	return nil
}

func walkMount(m mounts.Mount, visit func(agentFile) error) error {
	info, err := os.Lstat(m.Source)
	if err != nil {
		return err
	}
	dir := m.Source
	if !info.IsDir() {
		dir = filepath.Dir(m.Source)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if !info.IsDir() {
		return visit(agentFile{target: m.Target, name: info.Name(), root: root, info: info})
	}
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(agentFile{target: filepath.Join(m.Target, name), name: name, root: root, info: info})
	})
}

// writeArchive writes the files as a tar archive. Everyone may read them, and none is setuid.
func (a agentFiles) writeArchive(ctx context.Context, w io.Writer) error {
	out := tar.NewWriter(w)
	err := a.walk(func(f agentFile) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return f.addTo(out)
	})
	if err != nil {
		return err
	}
	for _, target := range slices.Sorted(maps.Keys(a.scripts)) {
		header := agentHeader(target, tar.TypeReg)
		header.Size = int64(len(a.scripts[target]))
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.WriteString(out, a.scripts[target]); err != nil {
			return err
		}
	}
	return out.Close()
}

func agentHeader(target string, kind byte) *tar.Header {
	return &tar.Header{Name: target[1:], Typeflag: kind, Mode: 0o755, Uid: agentOwner, Gid: agentOwner}
}

func (f agentFile) addTo(out *tar.Writer) error {
	switch mode := f.info.Mode(); {
	case mode.IsDir():
		return out.WriteHeader(agentHeader(f.target, tar.TypeDir))
	case mode&fs.ModeSymlink != 0:
		return f.addLinkTo(out)
	case mode.IsRegular():
		return f.addContentTo(out)
	}
	return fmt.Errorf("%s is not a file, a directory or a link", f.name)
}

func (f agentFile) addLinkTo(out *tar.Writer) (err error) {
	header := agentHeader(f.target, tar.TypeSymlink)
	header.Linkname, err = f.root.Readlink(f.name)
	if err != nil {
		return err
	}
	return out.WriteHeader(header)
}

func (f agentFile) addContentTo(out *tar.Writer) error {
	content, err := f.root.Open(f.name)
	if err != nil {
		return err
	}
	defer content.Close()
	header := agentHeader(f.target, tar.TypeReg)
	header.Size = f.info.Size()
	if f.info.Mode()&0o111 == 0 {
		header.Mode = 0o644
	}
	if err := out.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return err
}
