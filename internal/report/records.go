package report

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// Record points to what the host kept of one attempt.
type Record struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created_at"`
	// Refs are the paths of logs, and for the attempt that has the lane's verdict, "tree:" and its git tree.
	Refs []string `json:"evidence_refs"`
	// Verdicts are oldest first. Each `check` adds one, and an attempt that was cut short has none.
	Verdicts []PastVerdict `json:"verdicts"`
}

// PastVerdict is a verdict on an attempt, whether or not it still stands.
type PastVerdict struct {
	Tree    string        `json:"judged_tree"`
	Changed []string      `json:"changed_paths"`
	Reasons []lane.Reason `json:"reasons"`
	Checks  []lane.Check  `json:"checks"`
}

// Records lists a lane's attempts, oldest first.
func (r *Reader) Records(ctx context.Context, id string) ([]Record, error) {
	l, err := r.Recovery.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	verdicts, err := r.pastVerdicts(ctx, id)
	if err != nil {
		return nil, err
	}
	paths, records := logs.Of(l), []Record{}
	for n := 1; n <= l.Begun; n++ {
		info, err := os.Stat(paths.Attempt(n))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		refs := []string{paths.Attempt(n), paths.Guard(), paths.Net()}
		if n == l.Begun && l.Verdict != nil && l.Verdict.Tree != "" {
			refs = append(refs, "tree:"+l.Verdict.Tree)
		}
		records = append(records, Record{ID: fmt.Sprintf("%s@%d", id, n), Created: info.ModTime().UTC(), Refs: refs, Verdicts: nonnil.List(verdicts[n])})
	}
	return records, nil
}

// pastVerdicts returns a lane's verdicts by the number of their attempt.
func (r *Reader) pastVerdicts(ctx context.Context, id string) (map[int][]PastVerdict, error) {
	attempts, err := r.Store.Attempts(ctx, id)
	verdicts := map[int][]PastVerdict{}
	for _, attempt := range attempts {
		for _, v := range attempt.Verdicts {
			past := PastVerdict{Tree: v.Tree, Changed: nonnil.List(v.Changed), Reasons: nonnil.List(v.Reasons), Checks: nonnil.List(v.Checks)}
			verdicts[attempt.Number] = append(verdicts[attempt.Number], past)
		}
	}
	return verdicts, err
}
