package transfer

import (
	"bufio"
	"context"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// A Manifest is what another machine needs, beside the objects, to make an equal lane.
type Manifest struct {
	Base, Tree    string
	AutoCRLF, EOL string
	// LFS says that git-lfs converts some of the lane's files.
	LFS        bool
	Submodules submodule.Pins
	RefNames   RefNames
	// Outside lists the base's files that are outside a sparse cone. Their content is not sent.
	Outside []string
	// Excludes are the person's own ignore rules.
	Excludes []byte
	Given    map[string]GivenFile
}

// A GivenFile is a worktree.GivenFile.
type GivenFile struct {
	Data               []byte
	Copied, Executable bool
}

// SendLane writes m, and then the objects of its base, its submodules and its tree.
func (x Exchange) SendLane(ctx context.Context, m Manifest, to io.Writer) error {
	base, err := x.baseObjects(ctx)
	if err != nil {
		return err
	}
	change, err := x.changeTo(ctx, m.Tree, "")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(to)
	if err := gob.NewEncoder(out).Encode(m); err != nil {
		return err
	}
	writer := &objstream.Writer{Git: x.Git, LFSDir: x.LFSDir}
	if _, err := exportSubmodules(ctx, writer, out, m.Submodules, nil); err != nil {
		return err
	}
	// The commit comes last, so that a stream which is cut short always lacks it.
	for _, oids := range [][]string{base, change.needed, {x.Base}} {
		if err := writer.Write(ctx, out, oids); err != nil {
			return err
		}
	}
	return out.Flush()
}

// baseObjects returns the ids of the base's directories, and of those of its files that the lane has.
func (x Exchange) baseObjects(ctx context.Context) ([]string, error) {
	top, err := x.Git.Text(ctx, "rev-parse", "--verify", x.Base+"^{tree}")
	if err != nil {
		return nil, err
	}
	entries, err := listWithinLimits(ctx, x.Git, top)
	oids := []string{top}
	for _, e := range entries {
		if e.Mode == modeTree || e.Mode != git.ModeSubmodule && x.Files[e.Path].Present() {
			oids = append(oids, e.OID)
		}
	}
	return oids, err
}

// ImportLane makes the repository r, with no files checked out, from what SendLane wrote for
// a lane on base. It trusts the sender, and looks only for a stream that is damaged.
func ImportLane(ctx context.Context, r *gitrepo.Repo, base string, from io.Reader) (*Manifest, error) {
	in := bufio.NewReader(from) // given this, gob reads no further than it must
	var m Manifest
	if err := gob.NewDecoder(in).Decode(&m); err != nil {
		return nil, fault.Input("it does not begin with the description of a lane: %w", err)
	}
	if m.Base != base {
		return nil, fault.Input("its base is %.80q, not %s", m.Base, base)
	}
	d := Delivery{Origin: base, Base: base, Tree: m.Tree, AutoCRLF: m.AutoCRLF, EOL: m.EOL, Submodules: m.Submodules}
	to, err := unpackInto(ctx, r, base, in)
	defer os.Remove(to.Pack)
	if err != nil {
		return nil, err
	}
	if err := writeReceivedConfig(r, d, m.LFS); err != nil {
		return nil, err
	}
	var options []string
	if len(m.Outside) > 0 {
		options = []string{"--promisor"} // which makes it a partial clone
	}
	if err := indexAndCheck(ctx, r, to.Pack, d, options...); err != nil {
		return nil, blameSender(err)
	}
	if err := setCone(ctx, r, base, m.Outside); err != nil {
		return nil, err
	}
	return &m, AddRefNames(ctx, r, m.RefNames, base)
}

// setCone makes r a sparse checkout of base that lacks the files outside, if there are any.
func setCone(ctx context.Context, r *gitrepo.Repo, base string, outside []string) error {
	if len(outside) == 0 {
		return nil
	}
	g := git.Isolated(r.CommonDir).WithWorkTree(r.Root)
	if err := g.Run(ctx, "read-tree", base); err != nil {
		return err
	}
	if err := g.WithStdinRecords(outside).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin"); err != nil {
		return err
	}
	return g.Run(ctx, "config", "--file", filepath.Join(r.CommonDir, "config"), "core.sparseCheckout", "true")
}
