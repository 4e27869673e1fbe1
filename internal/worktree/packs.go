package worktree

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

// maxChain is how many packs a commit may need before it is packed afresh.
const maxChain = 24

// packCache is a directory of packs. For each commit that has been a base, a
// manifest lists the packs that hold exactly what is reachable from it.
type packCache string

// linkPacks gives the generated git directory the objects reachable from Base
// and no others: the repository's own store also holds stashes, other
// branches and whatever was once staged.
func (w *Worktree) linkPacks(ctx context.Context) error {
	unlock, err := w.lock(ctx, "packs")
	if err != nil {
		return err
	}
	defer unlock()

	// What is reachable depends on where a shallow history is cut.
	shallow, _ := os.ReadFile(w.host("shallow"))
	all := filepath.Join(w.Cache, "packs")
	cache := packCache(filepath.Join(all, fmt.Sprintf("%.8x", sha256.Sum256(shallow))))

	ancestor, packs, err := cache.nearest(ctx, w.private(), w.Base)
	if err != nil {
		return err
	}
	if !fileio.Exists(string(cache)) || ancestor != w.Base && len(packs) >= maxChain {
		// Lanes keep their own links, so starting again costs them nothing.
		ancestor, packs = "", nil
		if err := os.RemoveAll(all); err != nil {
			return err
		}
		if err := os.MkdirAll(string(cache), 0o700); err != nil {
			return err
		}
	}
	if err := linkEach(packs, string(cache), w.packDir()); err != nil || ancestor == w.Base {
		return err
	}

	revs := []string{w.Base}
	if ancestor != "" {
		revs = append(revs, "^"+ancestor)
	}
	pack, err := w.pack(ctx, revs)
	if err != nil {
		return err
	}
	if err := linkEach([]string{pack}, w.packDir(), string(cache)); err != nil {
		return err
	}
	return fileio.ReplaceFile(cache.manifest(w.Base), []byte(strings.Join(append(packs, pack), "\n")))
}

func (w *Worktree) packDir() string { return filepath.Join(w.GitDir(), "objects", "pack") }

// pack writes the objects that revs select into the generated git directory,
// and returns the pack's name.
func (w *Worktree) pack(ctx context.Context, revs []string) (string, error) {
	args := []string{"rev-list", "--objects", "--stdin"}
	if w.Repo.partial() {
		args = append(args, "--missing=allow-any")
	}
	var objects bytes.Buffer
	if err := w.private().Feed(strings.NewReader(strings.Join(revs, "\n")+"\n")).Stream(ctx, &objects, args...); err != nil {
		return "", err
	}
	id, err := w.private().Feed(&objects).Text(ctx, "pack-objects", "--quiet", "--delta-base-offset", filepath.Join(w.packDir(), "pack"))
	return "pack-" + id, err
}

var packFiles = []string{".pack", ".idx"}

func linkEach(packs []string, from, to string) error {
	for _, pack := range packs {
		for _, ext := range packFiles {
			if err := fileio.LinkFile(filepath.Join(from, pack+ext), filepath.Join(to, pack+ext)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c packCache) manifest(commit string) string { return filepath.Join(string(c), commit) }

// packs returns commit's packs, or none unless all of them are there, and whole.
func (c packCache) packs(commit string) []string {
	manifest, _ := os.ReadFile(c.manifest(commit))
	packs := git.Lines(string(manifest))
	for _, pack := range packs {
		if !packIsWhole(filepath.Join(string(c), pack)) {
			return nil
		}
	}
	return packs
}

// packIsWhole reports whether a pack and its index were written to their ends,
// which a power cut can prevent. stem is their path without the extension.
// A pack ends with the checksum that names it; its index, with that and one more.
func packIsWhole(stem string) bool {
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
func (c packCache) nearest(ctx context.Context, g git.Client, base string) (commit string, packs []string, err error) {
	if packs := c.packs(base); len(packs) > 0 {
		return base, packs, nil
	}
	if !fileio.Exists(string(c)) {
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
		if packs := c.packs(commits.Text()); len(packs) > 0 {
			return commits.Text(), packs, nil
		}
	}
	return "", nil, nil
}
