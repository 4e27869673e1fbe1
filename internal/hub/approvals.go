package hub

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// pending lists what needs the person, under a key for each kind.
func (h *Hub) pending(w http.ResponseWriter, r *http.Request) error {
	calls, err := h.toolCalls(r.Context())
	if err != nil {
		return err
	}
	kinds := object{"tool_calls": calls}
	for _, status := range []lane.Status{lane.WaitingApproval, lane.Failed} {
		lanes, err := h.Runner.Store.In(r.Context(), status)
		if err != nil {
			return err
		}
		items := []object{}
		for _, l := range lanes {
			item := object{"lane_id": l.ID, "status": l.Status}
			if status == lane.WaitingApproval {
				item["id"], item["question"] = l.ApprovalID(), l.Question()
			}
			items = append(items, item)
		}
		kinds[string(status)] = items
	}
	return reply(w, kinds)
}

// A toolCall waits for approval. Question is what a person should be shown of it.
type toolCall struct {
	tools.Approval
	Question string `json:"question"`
}

func (h *Hub) toolCalls(ctx context.Context) ([]toolCall, error) {
	waiting, err := h.Runner.Tools.Approvals(ctx)
	calls := []toolCall{}
	for _, a := range waiting {
		calls = append(calls, toolCall{a, a.Question()})
	}
	return calls, err
}

// decide goes by approved alone. The decision is free text for the agent, in which "No" may well be a go-ahead.
func (h *Hub) decide(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		By       string `json:"resolved_by"`
		Decision string `json:"decision"`
		Approved *bool  `json:"approved"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	if body.Approved == nil {
		return fieldError{fault.Input("approved is missing").Hint(`send "approved": true or "approved": false`), "approved"}
	}
	decision, err := h.Runner.Decide(r.Context(), r.PathValue("id"), *body.Approved, body.Decision, actor(body.By))
	if err != nil {
		return err
	}
	return reply(w, decision)
}

// actor names who acted, for the record. The name is the caller's own word.
func actor(name string) string {
	return fmt.Sprintf("hub:%.64s", plain.Line(cmp.Or(strings.TrimSpace(name), "dashboard")))
}
