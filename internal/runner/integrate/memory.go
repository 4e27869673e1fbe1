package integrate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// rememberedFor is how long a pass stands in for a run. It is short, because no key
// covers what a host on the network holds.
const rememberedFor = time.Hour

// memory knows which trees have passed the checks under the present settings. It keeps
// them among the results on bases, which du counts and gc expires.
type memory struct {
	dir string
	// settings is a digest of HEAD and of all else but the tree that can decide how the checks go.
	settings string
	// unsure says that a later change to a mount might go unnoticed, so that no pass may be remembered.
	unsure bool
	checks []lane.CheckConfig
}

func (j *Job) openMemory(ctx context.Context, temporary *store.Locked, p *plan.Plan) (memory, error) {
	settings, err := j.Supervisor.Planner.ChecksKey(ctx, temporary.Lane, p)
	if err != nil {
		return memory{}, err
	}
	// A given file has other placeholders in every lane, so the person's own file stands for it.
	given, err := temporary.Tree.Given()
	if err != nil {
		return memory{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if info, err := os.Stat(filepath.Join(j.Into.Root, name)); err == nil {
			settings += fmt.Sprintf(" %q %d %d", name, info.Size(), info.ModTime().UnixNano())
		}
	}
	var sources []string
	for _, mount := range p.Template.HostMounts {
		sources = append(sources, mount.Source)
	}
	mounted := fileio.NewStamper().OfTrees(sources...)
	settings += fmt.Sprint(" ", mounted)

	dir := files.BaseResults(j.Supervisor.Dirs.Cache(j.Into.CommonDir))
	return memory{dir: dir, settings: settings, unsure: mounted == fileio.NoStamp, checks: p.Settings.Declared().Checks}, nil
}

func (m memory) file(tree string) string {
	return filepath.Join(m.dir, fmt.Sprintf("passed-%.16x.json", sha256.Sum256([]byte(tree+m.settings))))
}

// A pass is the record of a run that passed.
type pass struct {
	At     time.Time    `json:"at"`
	Checks []lane.Check `json:"checks"`
	// Failures says why an earlier run failed on the same tree, if one did.
	Failures []lane.Reason `json:"failures,omitempty"`
}

// recall returns a recent run that passed on tree, if there was one.
func (m memory) recall(tree string) (p pass, passed bool) {
	text, err := os.ReadFile(m.file(tree))
	if err != nil || json.Unmarshal(text, &p) != nil {
		return pass{}, false
	}
	age := time.Since(p.At)
	return p, 0 <= age && age < rememberedFor
}

func (m memory) remember(tree string, p pass) error {
	if m.unsure {
		return nil
	}
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	return fileio.ReplaceUnflushed(m.file(tree), text)
}

// passedSameChecks reports whether the lane's own verdict is a pass of the present checks. That
// only helps to say who clashes with whom, or to doubt a failure; it never stands in for a run.
func (m memory) passedSameChecks(l *lane.Lane) bool {
	return l.Status == lane.Completed && l.Verdict.RunConfig != nil && reflect.DeepEqual(l.Verdict.RunConfig.Checks, m.checks)
}
