package hub

import (
	"net/http"
	"strings"

	"github.com/laneward/laneward/internal/report"
)

// boardRoutes serve the dashboard's list of lanes.
func (h *Hub) boardRoutes() map[string]route {
	return map[string]route{
		"GET /board":                 h.board,
		"GET /board/sections":        h.sections,
		"GET /board/glance":          h.glance,
		"GET /board/choices":         h.choices,
		"POST /lanes/{id}/dismiss":   h.setDismissed(true),
		"DELETE /lanes/{id}/dismiss": h.setDismissed(false),
	}
}

// The board lists boardPage lanes of each status or section. A caller may ask for up to maxBoardPage.
const (
	boardPage    = 25
	maxBoardPage = 1000
)

func (h *Hub) board(w http.ResponseWriter, r *http.Request) error {
	limit, err := queryLimits(r, report.ByUrgency)
	if err != nil {
		return err
	}
	groups, err := h.Runner.Reports.Board(r.Context(), r.URL.Query().Get("q"), limit)
	if err != nil {
		return err
	}
	calls, err := h.toolCalls(r.Context())
	if err != nil {
		return err
	}
	return reply(w, object{"groups": groups, "tool_calls": calls})
}

// sections is board with the lanes sorted by what they ask of the person.
func (h *Hub) sections(w http.ResponseWriter, r *http.Request) error {
	limit, err := queryLimits(r, report.Needs)
	if err != nil {
		return err
	}
	sections, err := h.Runner.Reports.Sections(r.Context(), r.URL.Query().Get("q"), limit)
	if err != nil {
		return err
	}
	calls, err := h.toolCalls(r.Context())
	if err != nil {
		return err
	}
	return reply(w, object{"sections": sections, "tool_calls": calls})
}

// queryLimits reads how many lanes the caller wants under each of names.
func queryLimits[Name ~string](r *http.Request, names []Name) (func(Name) int, error) {
	limits := make(map[Name]int)
	for _, name := range names {
		limit, err := queryInt(r, string(name), boardPage)
		if err != nil {
			return nil, err
		}
		limits[name] = min(limit, maxBoardPage)
	}
	return func(name Name) int { return limits[name] }, nil
}

// glance tells of what raises no event: edits to worktrees, applies and commits.
func (h *Hub) glance(w http.ResponseWriter, r *http.Request) error {
	ids := strings.Split(r.URL.Query().Get("lanes"), ",")
	if len(ids) > maxBoardPage {
		return badField("lanes", "names too many lanes")
	}
	glances, err := h.Runner.Reports.Glance(r.Context(), ids)
	if err != nil {
		return err
	}
	return reply(w, object{"lanes": glances})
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
