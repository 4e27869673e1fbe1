// Package packcache shares git's packs between the lanes of a repository, so
// that a new lane packs only the commits that no earlier one had.
//
// Call Cache.Link. IsComplete detects a pack that a power cut has damaged.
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

// MaxChain is the most packs that one commit's history is spread over. Beyond
// that, the history is packed again as one.
const MaxChain = 24

// A shallowDir is the cache's directory for one content of the repository's
// shallow file. It holds packs, and a manifest for each commit that has been a
// base. The manifest lists the packs that hold exactly the objects reachable from
// the commit.
type shallowDir string

// A Cache holds the packs of one repository. Only one process may use it at a
// time.
type Cache struct {
	Dir string
	Git git.Client
	// Shallow is the content of the repository's shallow file, if it has one.
	Shallow []byte
	// Cone tells one sparse checkout from another, since each has fetched other files.
	Cone string
}

// A Packer writes the objects that revs select into the directory that Link
// fills, and returns the pack's name without its extension.
type Packer func(ctx context.Context, revs []string) (string, error)

// Link fills dest with packs of the objects that are reachable from base. It links
// the cached packs, calls pack for the remaining objects, and adds the new pack to
// the cache.
func (c Cache) Link(ctx context.Context, base, dest string, pack Packer) error {
	// What is reachable depends on where a shallow history is cut.
	cache := shallowDir(filepath.Join(c.Dir, fmt.Sprintf("%.8x", sha256.Sum256(append([]byte(c.Cone), c.Shallow...)))))

	ancestor, packs, err := cache.nearest(ctx, c.Git, base)
	if err != nil {
		return err
	}
	if !fileio.Exists(string(cache)) || ancestor != base && len(packs) >= MaxChain {
		// Empty the cache. Existing lanes are not affected, since they have their own
		// hard links.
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
	return fileio.ReplaceUnflushed(cache.manifest(base), []byte(strings.Join(append(packs, made), "\n")))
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

func (d shallowDir) manifest(commit string) string { return filepath.Join(string(d), commit) }

// packs returns the packs in commit's manifest, or nil if any of them is missing
// or incomplete.
func (d shallowDir) packs(commit string) []string {
	manifest, _ := os.ReadFile(d.manifest(commit))
	packs := git.Lines(string(manifest))
	for _, pack := range packs {
		if !IsComplete(filepath.Join(string(d), pack)) {
			return nil
		}
	}
	return packs
}

// IsComplete reports whether a pack and its index were written to their ends,
// which a power cut can prevent. stem is their path without the extension.
//
// A pack ends with the checksum that is in its name. Its index ends with the same
// checksum, followed by its own.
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
func (d shallowDir) nearest(ctx context.Context, g git.Client, base string) (commit string, packs []string, err error) {
	if packs := d.packs(base); len(packs) > 0 {
		return base, packs, nil
	}
	if !fileio.Exists(string(d)) {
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
	// Git's error is ignored here. If the history cannot be read, packing it reports
	// that.
	defer func() {
		stop()
		_ = cmd.Wait()
	}()
	for commits := bufio.NewScanner(history); commits.Scan(); {
		if packs := d.packs(commits.Text()); len(packs) > 0 {
			return commits.Text(), packs, nil
		}
	}
	return "", nil, nil
}
