package replay

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/propose"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
)

// ExportOptions say what a bundle holds, and where it goes.
type ExportOptions struct {
	File            string
	Thin, WithImage bool
	// NotSecret names variables whose values may travel.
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
	// Toolchains is set if the lane had one mounted, which a replay has to be given.
	Toolchains bool `json:"toolchains"`
}

// An export is one lane on its way into a bundle.
type export struct {
	options ExportOptions
	runner  *runner.Runner
	lane    *lane.Lane
	tree    *worktree.Worktree
	censor  *censor
	say     progress.Printer
	parts   bundle.Dir
	record  *bundle.Record
}

// Export writes a judged lane to a bundle, whole or not at all.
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
	out, err := createBeside(o.File)
	if err != nil {
		return nil, err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	dir := filepath.Join(l.Dir, "bundle")
	if err := os.RemoveAll(dir); err != nil { // left by a crash
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	x := &export{options: o, runner: r, lane: l, tree: locked.Tree, say: r.Progress.For(id), parts: bundle.Dir(dir)}
	if x.censor, err = newCensor(ctx, r, locked, o.NotSecret); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{x.describe, x.addObjects, x.addLogs, x.addImages, x.addRecord} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return x.pack(ctx, out)
}

// pack writes the parts to out, and puts that in its place.
func (x *export) pack(ctx context.Context, out *os.File) (*Exported, error) {
	sum := sha256.New()
	parts, err := x.parts.Pack(ctx, io.MultiWriter(out, sum))
	if err != nil {
		return nil, err
	}
	info, err := out.Stat()
	if err != nil {
		return nil, err
	}
	if err := out.Sync(); err != nil {
		return nil, err
	}
	if err := out.Close(); err != nil {
		return nil, err
	}
	return &Exported{
		ID: x.lane.ID, Status: x.lane.Status, File: x.options.File, Size: info.Size(), SHA256: fmt.Sprintf("%x", sum.Sum(nil)),
		Parts: parts, Toolchains: propose.HasToolchain(x.record.RunConfig.HostInputs.Mounts),
	}, os.Rename(out.Name(), x.options.File)
}

func checkJudged(ctx context.Context, dirs home.Dirs, l *lane.Lane) error {
	switch {
	case l.Verdict == nil:
		return fault.Input("lane %s has no verdict", l.ID).Hint("laneward run %s, or to judge it as it is: laneward check %[1]s", l.ID)
	case l.Verdict.Tree == "":
		return fault.Input("the change of lane %s was too large to judge", l.ID).Hint("laneward show %s", l.ID)
	case l.Verdict.RunConfig == nil:
		return fault.Input("the verdict on lane %s does not say what it was reached under", l.ID).Hint("laneward check %s", l.ID)
	case files.Stale(ctx, dirs, l):
		return fault.Input("the verdict on lane %s is stale: its worktree has changed since", l.ID).Hint("laneward check %s", l.ID)
	}
	return nil
}

// createBeside makes a file that can be renamed to name.
func createBeside(name string) (*os.File, error) {
	// Nor a link, which the rename would replace: /dev/stdout is one.
	if info, err := os.Lstat(name); name == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, fault.Input("%s is not a regular file", name).Hint("name the file to write, such as lane.tar.gz")
	}
	f, err := os.OpenFile(filepath.Join(filepath.Dir(name), ".laneward-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fault.Input("cannot write %s: %w", name, errors.Unwrap(err)).Hint("name a file in a directory that you can write to")
	}
	return f, nil
}

// describe starts the record. What a replay acts on must be free of secrets;
// what only tells of the past is redacted.
func (x *export) describe(ctx context.Context) (err error) {
	l, spec := x.lane, x.lane.Spec
	r := &bundle.Record{
		ID: l.ID, Base: l.Base, Origin: l.AskedBase(), Masked: map[string]string{},
		Brief: spec.Brief, Command: spec.Command, Agent: spec.Agent, Model: spec.Model, Owned: spec.Owned, ReadOnly: spec.ReadOnly, Attempts: l.Failures,
		Accept:    spec.Accept,
		RunConfig: *l.Verdict.RunConfig, Status: l.Status, AgentResult: l.AgentResult, Verdict: *l.Verdict,
	}
	x.record = r
	r.Verdict.RunConfig, r.Verdict.Marks, r.Verdict.Fingerprint = nil, lane.Marks{}, ""
	if r.AgentResult.Reasons, err = x.unseen(ctx); err != nil {
		return err
	}
	if err := errors.Join(x.censor.refuse("the brief", r.Brief), x.censor.refuse("the agent's command", r.Command...)); err != nil {
		return err
	}

	r.AgentResult.Question = x.censor.redact(r.AgentResult.Question)
	r.AgentResult.Reasons, r.Verdict.Reasons = x.redactReasons(r.AgentResult.Reasons), x.redactReasons(r.Verdict.Reasons)
	r.Verdict.Tests.Reasons = x.redactReasons(r.Verdict.Tests.Reasons)
	r.AgentResult.Refusals = nil // the guard log has them, and the reasons those that count
	r.Verdict.Blocked = nil
	for _, b := range l.Verdict.Blocked {
		r.Verdict.Blocked = append(r.Verdict.Blocked, lane.Blocked{Host: x.censor.redact(b.Host), Count: b.Count})
	}
	for _, d := range l.Decisions {
		r.Decisions = append(r.Decisions, lane.Decision{Question: x.censor.redact(d.Question), Approved: d.Approved, Answer: x.censor.redact(d.Answer), At: d.At, TestEdits: d.TestEdits})
	}
	masked, err := x.tree.Masked()
	for name, data := range masked {
		r.Masked[name] = x.censor.redactValues(string(data))
	}
	return err
}

// unseen returns the verdict's reasons that its tree cannot show: what the agent
// was seen to do, and changed paths that git refuses to record.
func (x *export) unseen(ctx context.Context) ([]lane.Reason, error) {
	l, v := x.lane, x.lane.Verdict
	// An exec may have added reasons since the verdict.
	ofAgent := slices.DeleteFunc(slices.Clone(l.AgentResult.Reasons), func(r lane.Reason) bool { return !slices.Contains(v.Reasons, r) })
	recorded, err := x.tree.ChangedPaths(ctx, l.Base, v.Tree)
	if err != nil {
		return nil, err
	}
	inTree := map[string]bool{}
	for _, name := range recorded {
		inTree[string([]rune(name))] = true // the store's JSON changes a name that is not UTF-8 in the same way
	}
	unrecorded := slices.DeleteFunc(slices.Clone(v.Changed), func(name string) bool { return inTree[name] })
	return append(ofAgent, judge.RulesOf(l.ID, l.Spec).Ownership(unrecorded, v.RunConfig.Protected)...), nil
}

func (x *export) addObjects(ctx context.Context) error {
	var shipped *worktree.ExportedObjects
	found := map[string][]string{} // the secrets in each blob
	ship := func(source io.Writer) error {
		return x.parts.Put(bundle.Change, func(change io.Writer) (err error) {
			shipped, err = x.tree.ExportObjects(ctx, x.record.Origin, x.record.Verdict.Tree, source, change, func(oid string, content io.Reader) error {
				names, err := x.censor.secrets.Known.In(content)
				if len(names) > 0 {
					found[oid] = append(found[oid], names...)
				}
				return err
			})
			return err
		})
	}
	var err error
	if x.options.Thin {
		err = ship(io.Discard)
	} else {
		err = x.parts.Put(bundle.Source, ship)
	}
	if err != nil {
		return err
	}
	x.record.AutoCRLF, x.record.EOL, x.record.SourceLFS = shipped.AutoCRLF, shipped.EOL, shipped.SourceLFS
	return x.vetFiles(shipped, found)
}

func (x *export) addLogs(context.Context) (err error) {
	l, marks, paths := x.lane, x.lane.Verdict.Marks, logs.Of(x.lane)
	for _, log := range []struct {
		part bundle.Part
		path string
		end  int64
	}{
		{bundle.OutputLog, paths.Output(), marks.Output},
		{bundle.GuardLog, paths.Guard(), marks.Guard},
		{bundle.NetLog, paths.Net(), marks.Net},
	} {
		data, err := logs.Read(log.path, max(0, log.end-2*bundle.MaxLog), log.end)
		if err != nil {
			return err
		}
		if data = []byte(x.censor.redact(string(data))); len(data) > bundle.MaxLog {
			_, data, _ = bytes.Cut(data[len(data)-bundle.MaxLog:], []byte("\n"))
		}
		if err := x.parts.Put(log.part, func(w io.Writer) error { _, err := w.Write(data); return err }); err != nil {
			return err
		}
	}
	if x.record.Contacted, err = contacted(l, 0, x.censor.redact); err == nil {
		x.record.ContactedWhileJudging, err = contacted(l, marks.Judging, x.censor.redact)
	}
	return err
}

// contacted lists the hosts that a judged lane asked for, from an offset of its network log on.
func contacted(l *lane.Lane, from int64, redact func(string) string) (hosts []string, err error) {
	data, err := logs.Read(logs.Of(l).Net(), from, l.Verdict.Marks.Net)
	if err != nil {
		return nil, err
	}
	summary, err := netgate.Summarize(bytes.NewReader(data))
	for _, traffic := range summary.Hosts {
		if target := report.TargetOf(traffic); target.Host != "" {
			hosts = append(hosts, redact(target.Entry()))
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), err
}

func (x *export) addRecord(context.Context) error {
	if err := x.record.Check(); err != nil {
		return fault.Input("lane %s cannot be bundled: %w", x.lane.ID, err)
	}
	if err := x.parts.PutJSON(bundle.RecordPart, x.record); err != nil {
		return err
	}
	text, err := os.ReadFile(x.parts.Path(bundle.RecordPart))
	if err != nil {
		return err
	}
	return x.censor.refuse("the lane's setup, checks or other settings", string(text))
}
