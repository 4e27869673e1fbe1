package allowlist

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
)

// inForceFile, in a lane's directory, has the policy that the lane's gate last
// had. `net check` answers from it, because the settings may have been edited
// since the gate read them.
const inForceFile = "policy.json"

// NoteInForce records the policy that the gate of the lane in laneDir has now. A failure
// does not fail the lane: `net check` then answers from the settings.
func NoteInForce(laneDir string, policy Resolved) {
	text, _ := json.Marshal(policy) // strings and a number always encode
	_ = os.WriteFile(filepath.Join(laneDir, inForceFile), text, 0o600)
}

// NotedInForce returns what NoteInForce has recorded, if that can be read.
func NotedInForce(laneDir string) (policy Resolved, ok bool) {
	text, err := os.ReadFile(filepath.Join(laneDir, inForceFile))
	if err != nil || json.Unmarshal(text, &policy) != nil {
		return Resolved{}, false
	}
	return policy, true
}

// inForce returns the policy of a running lane's gate, unless the gate is about to read its settings again.
func (a *Lists) inForce(ctx context.Context, laneID string) (policy netgate.Policy, ok bool) {
	l, err := a.Store.Get(ctx, laneID)
	if err != nil || l.Status != lane.Running {
		return netgate.Policy{}, false
	}
	note, ok := NotedInForce(l.Dir)
	if !ok {
		return netgate.Policy{}, false
	}
	version, err := a.Store.PolicyVersion(ctx)
	return note.Policy, err == nil && version == note.Version
}
