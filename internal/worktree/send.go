package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

// A remote lane has two worktrees: one at home, and one on the machine where its agent works.
// Home calls Send, and the other machine CreateFromSent. As the agent works, that machine calls
// SendTree, and home calls ReceiveTree and then BringTo. Home trusts nothing that comes back.

// exchangedRecord is a directory with an empty file for each tree that home has sent or received.
const exchangedRecord = "exchanged"

// Send writes all that another machine needs to make an equal lane, and returns the tree that
// it sent. That is the base with its submodules and LFS content, the names of its refs, the
// settings for line endings, the person's ignore rules, the given files, and the change.
//
// It sends no history, no ignored file, and no content from outside a sparse cone. A committed
// .env file is part of the base, and is sent as it is in the lane's own git directory.
func (w *Worktree) Send(ctx context.Context, to io.Writer) (tree string, err error) {
	evidence, err := w.Evidence(ctx)
	if err != nil {
		return "", err
	}
	manifest, err := w.manifest(ctx, evidence.Tree)
	if err != nil {
		return "", err
	}
	exchange, err := w.exchange()
	if err != nil {
		return "", err
	}
	if err := w.recordExchanged(evidence.Tree); err != nil {
		return "", err
	}
	if err := w.storeRecord(broughtRecord, []string{evidence.Tree}); err != nil {
		return "", err
	}
	return evidence.Tree, exchange.SendLane(ctx, manifest, to)
}

func (w *Worktree) manifest(ctx context.Context, tree string) (m transfer.Manifest, err error) {
	base, err := w.loadBaseline()
	if err != nil {
		return m, err
	}
	config, err := w.hostGit().Config(ctx)
	if err != nil {
		return m, err
	}
	given, err := w.Given()
	if err != nil {
		return m, err
	}
	m = transfer.Manifest{
		Base: w.Base, Tree: tree, AutoCRLF: config["core.autocrlf"], EOL: config["core.eol"],
		Submodules: base.Submodules, Outside: base.Outside, Excludes: base.Excludes, Given: map[string]transfer.GivenFile{},
	}
	for name, file := range given {
		m.Given[name] = transfer.GivenFile(file)
	}
	// Many people enable git-lfs everywhere. The other machine needs it only if the base does.
	for _, rules := range base.Attributes {
		m.LFS = m.LFS || bytes.Contains(rules, []byte("filter=lfs")) && git.UsesLFS(config)
	}
	m.RefNames, err = w.RefNames(ctx)
	return m, err
}

// CreateFromSent makes Repo, which must not exist yet, and the lane from what Send wrote. It returns
// the tree that was sent, which is then that of the lane's Evidence. If it fails, it leaves neither behind.
func (w *Worktree) CreateFromSent(ctx context.Context, from io.Reader) (tree string, err error) {
	if !git.IsOID(w.Base) || fileio.Exists(w.Repo.Root) {
		return "", fmt.Errorf("a lane that was sent needs a commit id and a new repository, not %q and %q", w.Base, w.Repo.Root)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, dirtree.RemoveAll(w.Repo.Root))
		}
	}()
	m, err := transfer.ImportLane(ctx, w.Repo, w.Base, from)
	if err != nil {
		return "", fmt.Errorf("read the lane that was sent: %w", err)
	}
	entries, err := w.Repo.Files(ctx, w.Base)
	if err != nil {
		return "", err
	}
	given := GivenFiles{}
	for name, file := range m.Given {
		given[name] = GivenFile(file)
	}
	if err := w.create(ctx, entries, given, &savedExcludes{m.Excludes}); err != nil {
		return "", err
	}
	if err := w.bringToExactly(ctx, m.Tree); err != nil {
		return "", errors.Join(err, w.Remove(context.WithoutCancel(ctx)))
	}
	return m.Tree, nil
}

// bringToExactly is BringTo for a new worktree, and fails unless that then holds tree.
func (w *Worktree) bringToExactly(ctx context.Context, tree string) error {
	evidence, _, err := w.BringTo(ctx, tree)
	if err != nil || evidence.Tree == tree {
		return err
	}
	paths, err := w.ChangedPaths(ctx, evidence.Tree, tree)
	if err != nil {
		return err
	}
	return fault.Input("the worktree that was sent has changes that a lane may not make: %s", quote.List(paths)).
		Hint("undo them in the lane's worktree")
}

// SendTree writes the objects and LFS content of tree that neither the base nor since holds.
// since is a tree that both machines have, or "". It may run while a container has the worktree.
func (w *Worktree) SendTree(ctx context.Context, tree, since string, to io.Writer) error {
	exchange, err := w.exchange()
	if err != nil {
		return err
	}
	return exchange.SendTree(ctx, tree, since, to)
}

// ReceiveTree checks what SendTree wrote, and stores it among the lane's own objects. since must
// be "", or a tree that Send returned or ReceiveTree accepted. None of the arguments is trusted.
// For a stream that it refuses, it returns an input error and stores nothing.
func (w *Worktree) ReceiveTree(ctx context.Context, tree, since string, untrusted io.Reader) error {
	if since != "" && !w.wasExchanged(since) {
		return fault.Input("the tree that came back builds on %.80q, which this lane has neither sent nor received", since)
	}
	exchange, err := w.exchange()
	if err != nil {
		return err
	}
	lfsDirs, err := w.personLFSDirs()
	if err != nil {
		return err
	}
	scratch, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	receiver := transfer.Receiver{Exchange: exchange, ObjectsDir: w.objectsDir(), PersonLFSDirs: lfsDirs, MaxPaths: maxPaths, MaxBytes: maxBytes}
	if err := receiver.ReceiveTree(ctx, tree, since, untrusted, scratch); err != nil {
		return fmt.Errorf("read the tree that came back: %w", err)
	}
	return w.recordExchanged(tree)
}

func (w *Worktree) exchange() (transfer.Exchange, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return transfer.Exchange{}, err
	}
	files := make(map[string]git.Version, len(base.Files))
	for name, file := range base.Files {
		if file.tracked() {
			files[name] = git.Version{Mode: file.Mode, OID: file.OID}
		}
	}
	return transfer.Exchange{Git: w.hostGit(), LFSDir: w.hostPath("lfs"), Base: w.Base, Files: files}, nil
}

// personLFSDirs returns where git-lfs looks for content that the lane lacks, which is beside each alternate.
func (w *Worktree) personLFSDirs() (dirs []string, err error) {
	alternates, err := os.ReadFile(w.alternatesFile())
	for _, objects := range git.Lines(string(alternates)) {
		if !filepath.IsAbs(objects) {
			objects = filepath.Join(w.objectsDir(), objects)
		}
		dirs = append(dirs, filepath.Join(filepath.Dir(objects), "lfs"))
	}
	return dirs, err
}

func (w *Worktree) recordExchanged(tree string) error {
	return fileio.WriteFiles(w.hostPath(exchangedRecord), map[string][]byte{tree: nil})
}

func (w *Worktree) wasExchanged(tree string) bool {
	return git.IsOID(tree) && fileio.Exists(filepath.Join(w.hostPath(exchangedRecord), tree))
}
