package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	eventInterval = 100 * time.Millisecond
	// keepAlive is how long a stream may be silent, so that a tunnel keeps it open.
	keepAlive = 15 * time.Second
)

// events streams each write to a lane, by any process, from now on, and the
// ids of the tool calls that wait whenever they change.
func (h *Hub) events(w http.ResponseWriter, r *http.Request) error {
	turns, err := h.Runner.Store.WatchEvents(r.Context(), eventInterval)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream := http.NewResponseController(w)
	var flushed time.Time
	flush := func() bool {
		flushed = time.Now()
		return stream.Flush() == nil
	}
	fmt.Fprint(w, ": open\n\n")
	if !flush() {
		return nil
	}
	var told []string
	for events := range turns {
		if ids, err := h.waitingCalls(r.Context()); err == nil && !slices.Equal(ids, told) {
			data, _ := json.Marshal(object{"ids": ids}) // strings do not fail
			fmt.Fprintf(w, "event: tool_calls\ndata: %s\n\n", data)
			told = ids
		} else if len(events) == 0 {
			if time.Since(flushed) < keepAlive {
				continue
			}
			fmt.Fprint(w, ": alive\n\n")
		}
		for _, event := range events {
			data, _ := json.Marshal(event) // numbers and strings do not fail
			fmt.Fprintf(w, "id: %d\ndata: %s\n\n", event.Seq, data)
		}
		if !flush() {
			break
		}
	}
	return nil
}

func (h *Hub) waitingCalls(ctx context.Context) ([]string, error) {
	calls, err := h.Runner.Tools.Approvals(ctx)
	ids := []string{}
	for _, call := range calls {
		ids = append(ids, call.ID)
	}
	return ids, err
}
