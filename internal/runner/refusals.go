package runner

import (
	"bytes"
	"encoding/json"
	"math"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/shim"
)

// noteRefusals puts the agent's refused git calls on its record.
func (h *hold) noteRefusals(refusals []lane.Refusal) {
	for _, refusal := range refusals {
		if h.lane.Spec.Agent != "" && shim.Background(refusal.Argv) {
			continue // the program's own snapshot, which nobody asked for; the guard log has it
		}
		h.lane.AgentResult.Refuse(refusal)
	}
	h.lane.GuardFrom = nil
}

// recoverRefusals reads from the guard log what a supervisor that was killed had not yet put on record.
func (h *hold) recoverRefusals() error {
	if h.lane.GuardFrom == nil {
		return nil
	}
	log, err := readLog(logPath(h.lane, guardLog), *h.lane.GuardFrom, math.MaxInt64)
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
	h.noteRefusals(refusals)
	return h.save()
}
