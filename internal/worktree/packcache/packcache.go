// Package packcache shares git's packs between the lanes of a repository, so
// that a new lane packs only the commits that no earlier one had.
//
// Call Cache.Link. IsWhole tells a pack that a power cut has damaged.
package packcache

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// MaxChain is how many packs a commit may need before it is packed afresh.
const MaxChain = 24

// A generation is the directory of packs for one shallow file. For each commit that
// has been a base, a manifest lists the packs that hold exactly what is
// reachable from it.
type shallowDir string

// A Cache is the packs of one repository. One process may use it at a time.
type Cache struct {
	Dir string
	Git git.Client
	// Shallow is the repository's shallow file, if it has one.
	Shallow []byte
}

// A Packer writes the objects that revs select into the directory that Link
// fills, and returns the pack's name without its extension.
type Packer func(ctx context.Context, revs []string) (string, error)

// Link fills dest with packs of the objects that are reachable from base. It
// has pack make one of those that are not cached, and then caches that.
func (c Cache) Link(ctx context.Context, base, dest string, pack Packer) error {
	// What is reachable depends on where a shallow history is cut.
	cache := shallowDir(filepath.Join(c.Dir, fmt.Sprintf("%.8x", sha256.Sum256(c.Shallow))))

	ancestor, packs, err := cache.nearest(ctx, c.Git, base)
	if err != nil {
		return err
	}
	if !fileio.Exists(string(cache)) || ancestor != base && len(packs) >= MaxChain {
		// Lanes keep their own links, so starting again costs them nothing.
		ancestor, packs = "", nil
		if err := os.RemoveAll(c.Dir); err != nil {
			return err
		}
		if err := os.MkdirAll(string(cache), 0o700); err != nil {
			return err
		}
	}
	if err := linkPacks(packs, string(cache), dest); err != nil || ancestor == base {
		return err
	}

	revs := []string{base}
	if ancestor != "" {
		revs = append(revs, "^"+ancestor)
	}
	made, err := pack(ctx, revs)
	if err != nil {
		return err
	}
	if err := linkPacks([]string{made}, dest, string(cache)); err != nil {
		return err
	}
	return fileio.ReplaceFile(cache.manifest(base), []byte(strings.Join(append(packs, made), "\n")))
}

var packExtensions = []string{".pack", ".idx"}

func linkPacks(packs []string, from, to string) error {
	for _, pack := range packs {
		for _, ext := range packExtensions {
			if err := fileio.LinkFile(filepath.Join(from, pack+ext), filepath.Join(to, pack+ext)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (gen shallowDir) manifest(commit string) string { return filepath.Join(string(gen), commit) }

// packs returns commit's packs, or none unless all of them are there, and whole.
func (gen shallowDir) packs(commit string) []string {
	manifest, _ := os.ReadFile(gen.manifest(commit))
	packs := git.Lines(string(manifest))
	for _, pack := range packs {
		if !IsComplete(filepath.Join(string(gen), pack)) {
			return nil
		}
	}
	return packs
}

// IsWhole reports whether a pack and its index were written to their ends,
// which a power cut can prevent. stem is their path without the extension.
// A pack ends with the checksum that names it; its index, with that and one more.
func IsComplete(stem string) bool {
	checksum, err := hex.DecodeString(strings.TrimPrefix(filepath.Base(stem), "pack-"))
	if err != nil || len(checksum) == 0 {
		return false
	}
	return bytes.Equal(lastBytes(stem+".pack", len(checksum)), checksum) && bytes.HasPrefix(lastBytes(stem+".idx", 2*len(checksum)), checksum)
}

// lastBytes returns the end of a file, or nil if it cannot be read or is too short.
func lastBytes(name string, n int) []byte {
	f, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	if _, err := f.Seek(int64(-n), io.SeekEnd); err != nil {
		return nil
	}
	end, _ := io.ReadAll(f)
	return end
}

// nearest returns the first cached commit in base's history, if there is one.
func (gen shallowDir) nearest(ctx context.Context, g git.Client, base string) (commit string, packs []string, err error) {
	if packs := gen.packs(base); len(packs) > 0 {
		return base, packs, nil
	}
	if !fileio.Exists(string(gen)) {
		return "", nil, nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := g.Command(ctx, "rev-list", base)
	history, err := cmd.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	// A history that cannot be read is reported when it is packed.
	defer func() { stop(); _ = cmd.Wait() }()
	for commits := bufio.NewScanner(history); commits.Scan(); {
		if packs := gen.packs(commits.Text()); len(packs) > 0 {
			return commits.Text(), packs, nil
		}
	}
	return "", nil, nil
}
