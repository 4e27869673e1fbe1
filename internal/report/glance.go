package report

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane/files"
)

// glanceTime is how long Glance goes on to further lanes.
const glanceTime = 100 * time.Millisecond

// Glance is what can change about a lane while its record stays the same. Its fields are as in Lane.
type Glance struct {
	ID      string `json:"lane_id"`
	Tree    string `json:"judged_tree"`
	Stale   bool   `json:"stale"`
	Applied bool   `json:"applied"`
	Behind  int    `json:"behind"`
}

// Glance looks at the lanes with those ids in turn, going by the times of their files. So that it
// can be called again and again, it stops after glanceTime, and leaves out the lanes that it did not reach.
func (r *Reader) Glance(ctx context.Context, ids []string) ([]Glance, error) {
	lanes, err := r.Store.Some(ctx, ids)
	if err != nil {
		return nil, err
	}
	standings := r.Standings(ctx, lanes)
	glances := []Glance{}
	began := time.Now()
	for i, l := range lanes {
		// The second is always reached, so that a caller who puts the same lane first each time still gets round.
		if i > 1 && time.Since(began) > glanceTime {
			break
		}
		seen := &Lane{Stale: files.StaleAtAGlance(ctx, r.Dirs, l)}
		if l.Verdict != nil {
			seen.Tree = l.Verdict.Tree
		}
		r.setStanding(ctx, seen, l, standings[l.ID])
		glances = append(glances, Glance{ID: l.ID, Tree: seen.Tree, Stale: seen.Stale, Applied: seen.Applied, Behind: seen.Behind})
	}
	return glances, ctx.Err()
}
