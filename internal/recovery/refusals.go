package recovery

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/shim"
	"github.com/laneward/laneward/internal/store"
)

// RecordRefusals puts an agent's refused git calls on its lane's record. It leaves
// out those that a preset's program makes by itself, which only the guard log has.
func RecordRefusals(l *lane.Lane, refusals []lane.Refusal) {
	l.RecordRefusals(slices.DeleteFunc(slices.Clone(refusals), func(r lane.Refusal) bool {
		return l.Spec.Agent != "" && shim.IsBackground(r.Argv)
	}))
}

// RecoverRefusals reads from the guard log the refusals that a killed supervisor had not yet recorded.
func RecoverRefusals(locked *store.Locked) error {
	l := locked.Lane
	if l.GuardFrom == nil {
		return nil
	}
	log, err := logs.Read(logs.Of(l).Guard(), *l.GuardFrom, math.MaxInt64)
	if err != nil {
		return err
	}
	var refusals []lane.Refusal
	for line := range bytes.Lines(log) {
		var refusal lane.Refusal
		if json.Unmarshal(line, &refusal) == nil { // the last line may be cut short
			refusals = append(refusals, refusal)
		}
	}
	RecordRefusals(l, refusals)
	return locked.Save()
}
