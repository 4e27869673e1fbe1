package hub

import (
	"net/http"
	"slices"

	"github.com/laneward/laneward/internal/report"
)

// The most that one reply holds: bytes of a log, and hosts.
const (
	maxTail  = 256 << 10
	maxHosts = 500
)

func (h *Hub) evidence(w http.ResponseWriter, r *http.Request) error {
	records, err := h.Runner.Reports.Records(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(w, object{"lane_id": r.PathValue("id"), "evidence": records})
}

func (h *Hub) log(w http.ResponseWriter, r *http.Request) error {
	attempt, err := queryInt(r, "attempt", 0)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	return h.Runner.Reports.Logs(r.Context(), r.PathValue("id"), attempt, w, false)
}

func (h *Hub) logTail(w http.ResponseWriter, r *http.Request) error {
	attempt, err := queryInt(r, "attempt", 0)
	if err != nil {
		return err
	}
	from, err := queryInt(r, "from", 0)
	if err != nil {
		return err
	}
	excerpt, err := h.Runner.Reports.LogSince(r.Context(), r.PathValue("id"), attempt, int64(from), maxTail)
	if err != nil {
		return err
	}
	return reply(w, excerpt)
}

func (h *Hub) network(w http.ResponseWriter, r *http.Request) error {
	hosts, truncated, err := h.Runner.Reports.Contacts(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	// Hosts that were ever blocked come first, so a row does not move when the person allows it.
	slices.SortStableFunc(hosts, func(a, b report.Contact) int { return min(b.Blocked, 1) - min(a.Blocked, 1) })
	return reply(w, object{"hosts": hosts[:min(len(hosts), maxHosts)], "truncated": truncated || len(hosts) > maxHosts})
}
