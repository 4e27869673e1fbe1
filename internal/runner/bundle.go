package runner

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/propose"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// BundleOptions say what a bundle holds, and where it goes.
type BundleOptions struct {
	File            string
	Thin, WithImage bool
	// NotSecret names variables whose values may travel.
	NotSecret []string
}

// Bundled describes a bundle that was written.
type Bundled struct {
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
	*hold
	BundleOptions
	*censor
	parts  bundle.Dir
	record *bundle.Record
}

// Bundle writes a judged lane to a file, whole or not at all.
func (r *Runner) Bundle(ctx context.Context, id string, o BundleOptions) (*Bundled, error) {
	h, err := r.hold(ctx, id)
	if err != nil {
		return nil, err
	}
	defer h.release()
	if err := h.checkJudged(ctx); err != nil {
		return nil, err
	}
	out, err := createBeside(o.File)
	if err != nil {
		return nil, err
	}
	defer func() { out.Close(); os.Remove(out.Name()) }()

	dir := filepath.Join(h.lane.Dir, "bundle")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	x := &export{hold: h, BundleOptions: o, parts: bundle.Dir(dir)}
	if x.censor, err = h.newCensor(ctx, o.NotSecret); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{x.describe, x.addObjects, x.addLogs, x.addImages, x.addRecord} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}

	sum := sha256.New()
	parts, err := x.parts.Pack(ctx, io.MultiWriter(out, sum))
	if err != nil {
		return nil, err
	}
	b := &Bundled{ID: id, Status: h.lane.Status, File: o.File, Size: sizeOf(out), SHA256: fmt.Sprintf("%x", sum.Sum(nil)), Parts: parts}
	b.Toolchains = propose.HasToolchain(x.record.RunConfig.HostInputs.Mounts)
	if err := errors.Join(out.Sync(), out.Close()); err != nil {
		return nil, err
	}
	return b, os.Rename(out.Name(), o.File)
}

func (h *hold) checkJudged(ctx context.Context) error {
	switch l := h.lane; {
	case l.Verdict == nil:
		return fault.Input("lane %s has no verdict", l.ID).Hint("laneward run %s, or to judge it as it is: laneward check %[1]s", l.ID)
	case l.Verdict.Tree == "":
		return fault.Input("the change of lane %s was too large to judge", l.ID).Hint("laneward show %s", l.ID)
	case l.Verdict.RunConfig == nil:
		return fault.Input("the verdict on lane %s does not say what it was reached under", l.ID).Hint("laneward check %s", l.ID)
	case h.stale(ctx, l):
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
		ID: l.ID, Base: l.Base, Origin: l.Origin, Masked: map[string]string{},
		Brief: spec.Brief, Command: spec.Command, Agent: spec.Agent, Model: spec.Model, Owned: spec.Owned, ReadOnly: spec.ReadOnly, Attempts: l.Failures,
		Accept:    spec.Accept,
		RunConfig: *l.Verdict.RunConfig, Status: l.Status, AgentResult: l.AgentResult, Verdict: *l.Verdict,
	}
	if x.record = r; r.Origin == "" {
		r.Origin = l.Base
	}
	r.Verdict.RunConfig, r.Verdict.Marks, r.Verdict.Fingerprint = nil, lane.Marks{}, ""
	if r.AgentResult.Reasons, err = x.unseen(ctx); err != nil {
		return err
	}
	if err := errors.Join(x.refuse("the brief", r.Brief), x.refuse("the agent's command", r.Command...)); err != nil {
		return err
	}

	r.AgentResult.Question = x.redact(r.AgentResult.Question)
	r.AgentResult.Reasons, r.Verdict.Reasons = x.redactReasons(r.AgentResult.Reasons), x.redactReasons(r.Verdict.Reasons)
	r.Verdict.Tests.Reasons = x.redactReasons(r.Verdict.Tests.Reasons)
	r.AgentResult.Refusals = nil // the guard log has them, and the reasons those that count
	r.Verdict.Blocked = nil
	for _, b := range l.Verdict.Blocked {
		r.Verdict.Blocked = append(r.Verdict.Blocked, lane.Blocked{Host: x.redact(b.Host), Count: b.Count})
	}
	for _, d := range l.Decisions {
		r.Decisions = append(r.Decisions, lane.Decision{Question: x.redact(d.Question), Approved: d.Approved, Answer: x.redact(d.Answer), At: d.At, TestEdits: d.TestEdits})
	}
	masked, err := x.tree.Masked()
	for name, data := range masked {
		r.Masked[name] = x.redactValues(string(data))
	}
	return err
}

// unseen returns the verdict's reasons that its tree cannot show: those of
// conduct, to which exec may have added since, and paths that git refuses to record.
func (x *export) unseen(ctx context.Context) ([]lane.Reason, error) {
	l, v := *x.lane, x.lane.Verdict
	l.AgentResult.Reasons = slices.DeleteFunc(slices.Clone(l.AgentResult.Reasons), func(r lane.Reason) bool { return !slices.Contains(v.Reasons, r) })
	recorded, err := x.tree.Between(ctx, l.Base, v.Tree)
	inTree := map[string]bool{}
	for _, name := range recorded {
		inTree[string([]rune(name))] = true // as the store's JSON has a name that is not UTF-8
	}
	return l.Judge(slices.DeleteFunc(slices.Clone(v.Changed), func(name string) bool { return inTree[name] }), v.RunConfig.Protected), err
}

func (x *export) addObjects(ctx context.Context) error {
	var shipped *worktree.ExportedObjects
	found := map[string][]string{} // the secrets in each blob
	ship := func(source io.Writer) error {
		return x.parts.Put(bundle.Change, func(change io.Writer) (err error) {
			shipped, err = x.tree.ExportObjects(ctx, x.record.Origin, x.record.Verdict.Tree, source, change, func(oid string, content io.Reader) error {
				names, err := x.known.In(content)
				if len(names) > 0 {
					found[oid] = append(found[oid], names...)
				}
				return err
			})
			return err
		})
	}
	var err error
	if x.Thin {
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
	l, marks := x.lane, x.lane.Verdict.Marks
	for _, log := range []struct {
		part   bundle.Part
		suffix string
		end    int64
	}{{bundle.OutputLog, outputLog, marks.Output}, {bundle.GuardLog, guardLog, marks.Guard}, {bundle.NetLog, netLog, marks.Net}} {
		data, err := readLog(logPath(l, log.suffix), max(0, log.end-2*bundle.MaxLog), log.end)
		if err != nil {
			return err
		}
		if data = []byte(x.redact(string(data))); len(data) > bundle.MaxLog {
			_, data, _ = bytes.Cut(data[len(data)-bundle.MaxLog:], []byte("\n"))
		}
		if err := x.parts.Put(log.part, func(w io.Writer) error { _, err := w.Write(data); return err }); err != nil {
			return err
		}
	}
	if x.record.Contacted, err = contacted(l, 0, x.redact); err == nil {
		x.record.Judging, err = contacted(l, marks.Judging, x.redact)
	}
	return err
}

// readLog returns a stretch of a log, which the person may have removed.
func readLog(path string, from, to int64) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.NewSectionReader(f, from, to-from))
}

// contacted lists the hosts that a judged lane asked for, from an offset of its network log on.
func contacted(l *lane.Lane, from int64, redact func(string) string) (hosts []string, err error) {
	data, err := readLog(logPath(l, netLog), from, l.Verdict.Marks.Net)
	if err != nil {
		return nil, err
	}
	summary, err := netgate.Summarize(bytes.NewReader(data))
	for _, traffic := range summary.Hosts {
		target := rule.Target{Host: traffic.Host, Port: traffic.Port}
		if target.Port == 0 {
			target.Port = 443 // a look-up names no port
		}
		if target.Host != "" {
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
	return x.refuse("the lane's setup, checks or other settings", string(text))
}
