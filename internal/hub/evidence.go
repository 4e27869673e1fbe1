package hub

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"

	"github.com/laneward/laneward/internal/report"
)

// The most that one reply holds: bytes of a log, bytes of a patch, and hosts.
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

func (h *Hub) diff(w http.ResponseWriter, r *http.Request) error {
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	patch := &patchBuffer{stopSource: stop}
	evidence, err := h.Runner.Diff(ctx, r.PathValue("id"), patch)
	if err != nil && !patch.truncated {
		return err
	}
	return reply(w, object{
		"patch": string(patch.data), "truncated": patch.truncated,
		"files": len(evidence.Changes), "lines_added": evidence.Added, "lines_deleted": evidence.Deleted,
	})
}

// A patchBuffer keeps the whole lines among the first maxPatch bytes of a patch. Then it
// calls stopSource, so that git does not go on producing the rest.
type patchBuffer struct {
	data       []byte
	truncated  bool
	stopSource func()
}

func (b *patchBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p...)
	if len(b.data) <= maxPatch {
		return len(p), nil
	}
	lastNewline := bytes.LastIndexByte(b.data[:maxPatch], '\n')
	b.data = b.data[:lastNewline+1]
	b.truncated = true
	b.stopSource()
	return 0, io.ErrShortWrite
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
