package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
)

// ExportOptions say what a bundle holds, and where it goes.
type ExportOptions struct {
	File string
	// Thin leaves out the files of the base commit. A replay then takes them from a checkout.
	Thin bool
	// WithImage adds the images that the lane was judged in.
	WithImage bool
	// NotSecret names variables whose values may be in the bundle.
	NotSecret []string
}

// Exported describes a bundle that was written.
type Exported struct {
	ID     string         `json:"lane_id"`
	Status lane.Status    `json:"status"`
	File   string         `json:"file"`
	Size   int64          `json:"size"`
	SHA256 string         `json:"sha256"`
	Parts  []bundle.Entry `json:"parts"`
	// Toolchains says that the lane had a toolchain mounted, so a replay needs --toolchains.
	Toolchains bool `json:"toolchains"`
}

// An exporter holds the state of one call of Export.
type exporter struct {
	options  ExportOptions
	runner   *runner.Runner
	lane     *lane.Lane
	tree     *worktree.Worktree
	redactor *redactor
	say      progress.Printer
	// parts collects the bundle's parts as files, until pack puts them together.
	parts bundle.Dir
	// record is made by newRecord. The steps after that fill in the rest of it.
	record *bundle.Record
}

// Export writes a judged lane to a bundle. After an error it has written no file.
func Export(ctx context.Context, r *runner.Runner, id string, o ExportOptions) (*Exported, error) {
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	l := locked.Lane
	if err := checkJudged(ctx, r.Dirs, l); err != nil {
		return nil, err
	}
	out, err := createPending(o.File)
	if err != nil {
		return nil, err
	}
	defer out.Cleanup() //nolint:errcheck // it has work to do only after an error, which Export returns
	dir := filepath.Join(l.Dir, "bundle")
	if err := os.RemoveAll(dir); err != nil { // an export that was killed leaves it behind
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	e := &exporter{options: o, runner: r, lane: l, tree: locked.Tree, say: r.Progress.For(id), parts: bundle.Dir(dir)}
	if e.redactor, err = newRedactor(ctx, r, locked, o.NotSecret); err != nil {
		return nil, err
	}
	if err := e.addParts(ctx); err != nil {
		return nil, err
	}
	return e.pack(ctx, out)
}

// checkJudged refuses a lane that has no verdict which a replay could reproduce.
func checkJudged(ctx context.Context, dirs home.Dirs, l *lane.Lane) error {
	switch {
	case l.Verdict == nil:
		return fault.Input("lane %s has no verdict", l.ID).Hint("laneward run %s, or to judge it as it is: laneward check %[1]s", l.ID)
	case slices.ContainsFunc(l.Verdict.Reasons, func(r lane.Reason) bool { return r.Kind == lane.KindConflict }):
		return fault.Input("lane %s has conflicts from a rebase, which a replay cannot reproduce", l.ID).
			Hint("resolve them in %s, then: laneward check %s; or have the agent do it: laneward revise %[2]s TEXT", files.Worktree(dirs, l).Path(), l.ID)
	case l.Verdict.Tree == "":
		return fault.Input("the change of lane %s was too large to judge", l.ID).Hint("laneward show %s", l.ID)
	case l.Verdict.RunConfig == nil:
		return fault.Input("the verdict on lane %s does not say what it was reached under", l.ID).Hint("laneward check %s", l.ID)
	case files.Stale(ctx, dirs, l):
		return fault.Input("the verdict on lane %s is stale: its worktree has changed since", l.ID).Hint("laneward check %s", l.ID)
	}
	return nil
}

// createPending creates a temporary file beside name, which replaces name once it is complete.
func createPending(name string) (*renameio.PendingFile, error) {
	// A link, such as /dev/stdout, is refused too, because the rename would replace the link itself.
	info, err := os.Lstat(name)
	if name == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, fault.Input("%s is not a regular file", name).Hint("name the file to write, such as lane.tar.gz")
	}
	out, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithPermissions(0o666))
	if err != nil {
		// The inner error does not have the temporary name, which would mean nothing to the person.
		return nil, fault.Input("cannot write %s: %w", name, cmp.Or(errors.Unwrap(err), err)).Hint("name a file in a directory that you can write to")
	}
	return out, nil
}

// addParts writes every part. The record is written last, because the other steps add to it.
func (e *exporter) addParts(ctx context.Context) (err error) {
	if e.record, err = e.newRecord(ctx); err != nil {
		return err
	}
	if err := e.addObjects(ctx); err != nil {
		return err
	}
	if err := e.addLogs(); err != nil {
		return err
	}
	if err := e.addImages(ctx); err != nil {
		return err
	}
	return e.addRecord()
}

// pack writes the parts to out, and gives out its final name.
func (e *exporter) pack(ctx context.Context, out *renameio.PendingFile) (*Exported, error) {
	sum := sha256.New()
	parts, err := e.parts.Pack(ctx, io.MultiWriter(out, sum))
	if err != nil {
		return nil, err
	}
	info, err := out.Stat()
	if err != nil {
		return nil, err
	}
	if err := out.CloseAtomicallyReplace(); err != nil {
		return nil, err
	}
	return &Exported{
		ID: e.lane.ID, Status: e.lane.Status, File: e.options.File, Size: info.Size(), SHA256: fmt.Sprintf("%x", sum.Sum(nil)),
		Parts: parts, Toolchains: toolchain.AnyMounted(e.record.RunConfig.HostInputs.Mounts),
	}, nil
}
