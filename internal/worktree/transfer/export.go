// Package transfer takes a lane's git objects to another machine, without their history.
//
// Lane.Export writes them as two streams, and Import makes a repository of those. A thin bundle
// lacks the first stream, which ExportCommit then writes from the receiver's own checkout.
// Whatever Import and AddRefNames are given is untrusted.
//
// A remote lane goes out with Exchange.SendLane and ImportLane. Its trees come back with
// Exchange.SendTree and Receiver.ReceiveTree, which trusts nothing.
//
// # Files, by job
//
//	bundles                export, thin, import
//	a remote lane          wholelane
//	its trees coming back  trees, receivetree, receivefiles
//	for all of those       submodules, refnames, limits
package transfer

import (
	"context"
	"io"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// A Lane says where a lane's objects are.
type Lane struct {
	Repo *gitrepo.Repo
	// Git reads the lane's own objects and the repository's.
	Git        git.Client
	LFSDir     string
	Base       string
	Submodules submodule.Pins
}

// Exported describes what Export wrote, with the settings that
// another machine needs to check out the same files.
type Exported struct {
	// Source lists the entries of the origin commit and of Submodules. Changed lists
	// the entries of the base and the tree that are not in Source.
	Source, Changed []git.Entry
	Submodules      submodule.Pins
	// SourceLFS counts the origin's LFS files whose content was written.
	SourceLFS     int
	AutoCRLF, EOL string
}

// Export writes two object streams for a bundle. source gets the origin
// commit and the lane's submodules, without their history. change gets the further
// objects that the base and tree need. origin is the base, unless the lane is stacked.
//
// inspect, if not nil, is called with the blob id and content of each file.
func (l Lane) Export(ctx context.Context, origin, tree string, source, change io.Writer, inspect func(oid string, content io.Reader) error) (*Exported, error) {
	config, err := l.Git.Config(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.Repo.FetchFiles(ctx, origin); err != nil { // those outside a cone
		return nil, err
	}
	writer := &objstream.Writer{Git: l.Git, LFSDir: l.LFSDir, Inspect: inspect}
	exported := &Exported{AutoCRLF: config["core.autocrlf"], EOL: config["core.eol"], Submodules: l.Submodules}
	if exported.Source, err = exportTree(ctx, writer, source, origin); err != nil {
		return nil, err
	}
	if exported.Source, err = exportSubmodules(ctx, writer, source, exported.Submodules, exported.Source); err != nil {
		return nil, err
	}
	exported.SourceLFS = writer.LFSFiles

	seen := make(map[git.Entry]bool, len(exported.Source))
	for _, e := range exported.Source {
		seen[e] = true
	}
	for _, id := range []string{l.Base, tree} {
		if id == origin {
			continue
		}
		entries, err := exportTree(ctx, writer, change, id)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if !seen[e] {
				seen[e] = true
				exported.Changed = append(exported.Changed, e)
			}
		}
	}
	return exported, nil
}

// exportTree writes the objects of a tree, or of a commit without its history, and
// returns its entries. The order depends only on the content, so every machine
// writes the same bytes.
func exportTree(ctx context.Context, objects *objstream.Writer, to io.Writer, id string) ([]git.Entry, error) {
	root, err := objects.Git.Text(ctx, "rev-parse", "--verify", "--end-of-options", id+"^{tree}")
	if err != nil {
		return nil, err
	}
	entries, err := listWithinLimits(ctx, objects.Git, id)
	if err != nil {
		return nil, err
	}
	oids := []string{id, root}
	for _, e := range entries {
		if e.Mode != git.ModeSubmodule {
			oids = append(oids, e.OID)
		}
	}
	return entries, objects.Write(ctx, to, oids)
}
