package hub

import (
	"net/http"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

// boardRoutes serve the dashboard's list of lanes.
func (h *Hub) boardRoutes() map[string]route {
	return map[string]route{
		"GET /board":                 h.board,
		"POST /lanes/{id}/dismiss":   h.setDismissed(true),
		"DELETE /lanes/{id}/dismiss": h.setDismissed(false),
	}
}

// The board lists boardPage lanes of each status. A caller may ask for up to maxBoardPage.
const (
	boardPage    = 25
	maxBoardPage = 1000
)

func (h *Hub) board(w http.ResponseWriter, r *http.Request) error {
	limits := make(map[lane.Status]int)
	for _, status := range report.ByUrgency {
		limit, err := queryInt(r, string(status), boardPage)
		if err != nil {
			return err
		}
		limits[status] = min(limit, maxBoardPage)
	}
	groups, err := h.Runner.Reports.Board(r.Context(), r.URL.Query().Get("q"), func(s lane.Status) int { return limits[s] })
	if err != nil {
		return err
	}
	calls, err := h.toolCalls(r.Context())
	if err != nil {
		return err
	}
	return reply(w, object{"groups": groups, "tool_calls": calls})
}

func (h *Hub) setDismissed(dismissed bool) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		l, err := h.Runner.SetDismissed(r.Context(), r.PathValue("id"), dismissed)
		if err != nil {
			return withStatus(http.StatusConflict, err)
		}
		return reply(w, object{"lane_id": l.ID, "dismissed": l.Dismissed})
	}
}
