package worktree

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// An Admitter reports whether a new or changed file may enter the commit. content is
// what the commit would hold, before git converts it; for a symlink it is the target.
type Admitter func(name string, content []byte) bool

// Commit stores the uncommitted changes in the repository, as a commit on top of Head, and
// returns that commit and how many paths it changes. If it would change none, it returns Head.
// The same changes always give the same commit. cache is a Worktree's Cache.
//
// A file that admit refuses stays as Head has it, and nothing of it is written anywhere.
// Commit moves no ref, runs no hook, and leaves the checkout and its index alone.
func (u *Uncommitted) Commit(ctx context.Context, cache string, admit Admitter) (commit string, paths int, err error) {
	if len(u.paths) == 0 {
		return u.Head, 0, nil
	}
	// The commit is made as a lane's tree is, so that both convert a file in the same way.
	scratch := &Worktree{Repo: u.repo, Dir: filepath.Join(cache, "uncommitted"), Branch: "lane/uncommitted", Base: u.Head, Cache: cache}
	unlock, err := scratch.lockRepo(ctx, "uncommitted")
	if err != nil {
		return "", 0, err
	}
	defer unlock()
	if err := dirtree.RemoveAll(scratch.Dir); err != nil { // left by a kill
		return "", 0, err
	}
	defer dirtree.RemoveAll(scratch.Dir) //nolint:errcheck // the next call tries again, and reports it
	if err := os.MkdirAll(scratch.hostPath(""), 0o700); err != nil {
		return "", 0, err
	}
	config, err := u.repo.checkoutGit().Config(ctx)
	if err != nil {
		return "", 0, err
	}
	if err := scratch.writeHostGitDir(config); err != nil {
		return "", 0, err
	}

	tree, err := u.writeTree(ctx, scratch, admit)
	if err != nil {
		return "", 0, err
	}
	changed, err := scratch.diffTrees(ctx, u.Head, tree)
	if err != nil || len(changed) == 0 {
		return u.Head, 0, err
	}
	if commit, err = scratch.hostGit().Commit(ctx, tree, uncommittedSubject, u.Head); err != nil {
		return "", 0, err
	}
	if err := scratch.copyLFSObjectsToRepo(scratch.storedLFSObjects()); err != nil {
		return "", 0, err
	}
	deltas, _ := git.ParseDeltas(changed)
	return commit, len(deltas), scratch.copyCommitToRepo(ctx, commit)
}

// writeTree writes Head's tree with the admitted changes into scratch's objects.
func (u *Uncommitted) writeTree(ctx context.Context, scratch *Worktree, admit Admitter) (string, error) {
	s := stagingArea{dir: scratch.hostPath("staged")}
	if err := os.MkdirAll(s.filesDir(), 0o700); err != nil {
		return "", err
	}
	entries, err := u.stage(ctx, &s, admit)
	if err != nil {
		return "", err
	}
	if err := s.hashVerbatim(ctx, scratch.hostGit().WithWorkTree(s.dir)); err != nil {
		return "", err
	}
	g := scratch.hostGit().WithWorkTree(s.filesDir()).WithIndex(filepath.Join(s.dir, "index"))
	if err := g.Run(ctx, "read-tree", u.Head); err != nil {
		return "", err
	}
	// These come first, so that git converts the other files by the uncommitted .gitattributes.
	if err := g.SetEntries(ctx, append(entries, s.verbatim...)); err != nil {
		return "", err
	}
	if err := s.addConverted(ctx, g); err != nil {
		return "", err
	}
	return scratch.writeTree(ctx, g)
}

// stage puts the admitted files of the checkout into s. It returns the entries that need no
// hashing: deletions, submodules and what is taken from the index.
func (u *Uncommitted) stage(ctx context.Context, s *stagingArea, admit Admitter) (entries []git.Entry, err error) {
	root, err := os.OpenRoot(u.repo.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	inHead := map[string]bool{}
	for _, p := range u.paths {
		inHead[p.head.OID] = true
	}
	for _, p := range u.paths {
		switch p.mode {
		case "":
			entries = append(entries, git.Entry{Path: p.name, Mode: git.ModeAbsent, OID: u.Head})
			continue
		case git.ModeSubmodule:
			entries = append(entries, p.staged.Entry(p.name))
			continue
		}
		// A file is read once, so that what is admitted is what is stored.
		content, err := u.read(ctx, root, p)
		if err != nil {
			return nil, err
		}
		onlyMoved := inHead[fileio.BlobID(content, len(u.Head))] // so its content is committed already
		switch {
		case !onlyMoved && !admit(p.name, content):
		case p.fromIndex:
			entries = append(entries, p.staged.Entry(p.name))
		default:
			if err := s.put(p.name, p.mode, bytes.NewReader(content)); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

// read returns the content of a file, or the target of a symlink.
func (u *Uncommitted) read(ctx context.Context, root *os.Root, p uncommittedPath) ([]byte, error) {
	if p.fromIndex {
		return u.repo.Blob(ctx, p.staged.OID)
	}
	info, err := fileio.LstatNoSymlinks(root, p.name)
	if err != nil {
		return nil, errCannotRead(p.name, err)
	}
	if info.Size() > maxUncommittedBytes {
		return nil, errChangedMeanwhile(p.name)
	}
	// The mode on the disk is not p.mode where core.symlinks is off.
	from, done, err := newScannedFile(p.name, info).open(ctx, root)
	if err != nil {
		return nil, errCannotRead(p.name, err)
	}
	defer done()
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(from); err != nil {
		return nil, errCannotRead(p.name, err)
	}
	return content.Bytes(), nil
}

func errCannotRead(name string, err error) error {
	if fileio.IsReplaced(err) {
		return errChangedMeanwhile(name)
	}
	return fault.Input("%w", fileio.ReadError(name, err)).Hint("make it readable, or have git ignore it")
}

func errChangedMeanwhile(name string) error {
	return fault.Input("%s changed while the uncommitted files were being read", quote.Name(name)).Hint("try again")
}

// storedLFSObjects returns the ids of the LFS objects in the host directory.
func (w *Worktree) storedLFSObjects() (oids []string) {
	files, _ := fs.Glob(os.DirFS(w.hostPath(lfsObjectsDir)), "*/*/*") // the pattern is valid
	for _, file := range files {
		oids = append(oids, filepath.Base(file))
	}
	return oids
}
