package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	eventInterval = 100 * time.Millisecond
	// keepAlive is how long a stream may be silent, so that a tunnel keeps it open, and
	// the dashboard notices a hub that has stopped answering.
	keepAlive = 2 * time.Second
)

// events streams an event for each write that any process makes to a lane from now on. It
// also sends the ids of the waiting tool calls whenever they change.
func (h *Hub) events(w http.ResponseWriter, r *http.Request) error {
	batches, err := h.Runner.Store.WatchEvents(r.Context(), eventInterval)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	var lastSent time.Time
	send := func(text string) (connected bool) {
		fmt.Fprint(w, text)
		lastSent = time.Now()
		return http.NewResponseController(w).Flush() == nil
	}
	if !send(": open\n\n") {
		return nil
	}
	var sentCalls []string
	for events := range batches {
		var text strings.Builder
		if ids, err := h.waitingCallIDs(r.Context()); err == nil && !slices.Equal(ids, sentCalls) {
			data, _ := json.Marshal(object{"ids": ids}) // strings always encode
			fmt.Fprintf(&text, "event: tool_calls\ndata: %s\n\n", data)
			sentCalls = ids
		}
		for _, event := range events {
			data, _ := json.Marshal(event) // numbers and strings always encode
			fmt.Fprintf(&text, "id: %d\ndata: %s\n\n", event.Seq, data)
		}
		if text.Len() == 0 && time.Since(lastSent) >= keepAlive {
			text.WriteString(": alive\n\n")
		}
		if text.Len() > 0 && !send(text.String()) {
			break
		}
	}
	return nil
}

func (h *Hub) waitingCallIDs(ctx context.Context) ([]string, error) {
	calls, err := h.Runner.Tools.Approvals(ctx)
	ids := []string{}
	for _, call := range calls {
		ids = append(ids, call.ID)
	}
	return ids, err
}
