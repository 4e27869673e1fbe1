package hub

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"

	"github.com/laneward/laneward/internal/report"
)

// What one reply holds at most of a log, a patch and a network log.
const (
	maxTail  = 256 << 10
	maxPatch = 512 << 10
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
	attempt, err := number(r, "attempt", 0)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	return h.Runner.Reports.Logs(r.Context(), r.PathValue("id"), attempt, w, false)
}

func (h *Hub) logTail(w http.ResponseWriter, r *http.Request) error {
	attempt, attemptErr := number(r, "attempt", 0)
	from, fromErr := number(r, "from", 0)
	if err := cmp.Or(attemptErr, fromErr); err != nil {
		return err
	}
	excerpt, err := h.Runner.Reports.LogSince(r.Context(), r.PathValue("id"), attempt, int64(from), maxTail)
	if err != nil {
		return err
	}
	return reply(w, excerpt)
}

func (h *Hub) diff(w http.ResponseWriter, r *http.Request) error {
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	patch := &head{stop: stop}
	evidence, err := h.Runner.Diff(ctx, r.PathValue("id"), patch)
	if err != nil && !patch.full {
		return err
	}
	return reply(w, object{
		"patch": string(patch.data), "truncated": patch.full,
		"files": len(evidence.Changes), "lines_added": evidence.Added, "lines_deleted": evidence.Deleted,
	})
}

// head keeps the whole lines among the first maxPatch bytes, and then stops their source.
type head struct {
	data []byte
	full bool
	stop func()
}

func (h *head) Write(p []byte) (int, error) {
	if h.data = append(h.data, p...); len(h.data) <= maxPatch {
		return len(p), nil
	}
	h.data, h.full = h.data[:bytes.LastIndexByte(h.data[:maxPatch], '\n')+1], true
	h.stop()
	return 0, io.ErrShortWrite
}

func (h *Hub) network(w http.ResponseWriter, r *http.Request) error {
	hosts, truncated, err := h.Runner.Reports.Contacts(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	// Those that were ever blocked come first, and stay in place once they are allowed.
	slices.SortStableFunc(hosts, func(a, b report.Contact) int { return min(b.Blocked, 1) - min(a.Blocked, 1) })
	return reply(w, object{"hosts": hosts[:min(len(hosts), maxHosts)], "truncated": truncated || len(hosts) > maxHosts})
}
