package hub

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// pending lists what needs the person: tool calls, lanes that ask a question, and failed lanes.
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
				item["id"] = l.ApprovalID()
				item["question"] = l.Question()
				item["asks_for_budget"] = l.AsksForBudget()
			}
			items = append(items, item)
		}
		kinds[string(status)] = items
	}
	return reply(w, kinds)
}

// A toolCall is the JSON of a tool call that waits for approval.
type toolCall struct {
	ID        string          `json:"id"`
	Tool      string          `json:"tool"`
	Arguments tools.Arguments `json:"arguments"`
	Caller    string          `json:"caller"`
	Lane      string          `json:"lane_id"`
	Checkout  string          `json:"repo"`
	Created   time.Time       `json:"created_at"`
	Expires   time.Time       `json:"expires_at"`
	// Question is the call as a person should be shown it.
	Question string `json:"question"`
}

func (h *Hub) toolCalls(ctx context.Context) ([]toolCall, error) {
	waiting, err := h.Runner.Tools.Approvals(ctx)
	if err != nil {
		return nil, err
	}
	calls := []toolCall{}
	for _, a := range waiting {
		calls = append(calls, toolCall{
			ID: a.ID, Tool: a.Tool, Arguments: a.Arguments, Caller: a.Caller, Lane: a.Lane, Checkout: a.Checkout,
			Created: a.Created, Expires: a.Expires, Question: a.Question(),
		})
	}
	return calls, nil
}

// decide answers a question. Only the field approved says yes or no. The field decision is
// free text for the agent, and one such as "No, use blue" can go with an approval.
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

// actor returns the name under which a caller's action is recorded. Nothing verifies the name.
func actor(name string) string {
	return fmt.Sprintf("hub:%.64s", plain.Line(cmp.Or(strings.TrimSpace(name), "dashboard")))
}
