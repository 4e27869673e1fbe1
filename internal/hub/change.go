package hub

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/worktree/diff"
)

// maxPatch is the most bytes of a patch that one reply holds.
const maxPatch = 512 << 10

// changeRoutes serve what a lane has changed.
func (h *Hub) changeRoutes() map[string]route {
	return map[string]route{
		"GET /lanes/{id}/diff":       h.diff,
		"GET /lanes/{id}/diff/stat":  h.diffStat,
		"GET /lanes/{id}/diff/lines": h.diffLines,
	}
}

// askedChange returns the change that the request's since and until ask for, and its files.
func (h *Hub) askedChange(r *http.Request) (*report.Change, *report.Stat, error) {
	query := r.URL.Query()
	asked := report.ChangeQuery{Since: report.Point(query.Get("since")), Until: report.Point(query.Get("until"))}
	change, err := h.Runner.Reports.Change(r.Context(), r.PathValue("id"), asked)
	if err != nil {
		return nil, nil, err
	}
	stat, err := change.Stat(r.Context())
	return change, stat, err
}

func (h *Hub) diff(w http.ResponseWriter, r *http.Request) error {
	change, stat, err := h.askedChange(r)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	patch := &patchBuffer{stopSource: stop}
	if err := change.Patch(ctx, patch); err != nil && !patch.truncated {
		return err
	}
	return reply(w, object{
		"patch": string(patch.data), "truncated": patch.truncated,
		"files": len(stat.Files), "lines_added": stat.Added, "lines_deleted": stat.Deleted,
	})
}

func (h *Hub) diffStat(w http.ResponseWriter, r *http.Request) error {
	_, stat, err := h.askedChange(r)
	if err != nil {
		return err
	}
	return reply(w, stat.ForJSON())
}

// diffLines serves one file, by the ids of its two versions. So it does not read the
// worktree, and the lines are those that were counted, whatever the lane has done since.
func (h *Hub) diffLines(w http.ResponseWriter, r *http.Request) error {
	skip, err := queryInt(r, "skip", 0)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	blobs, err := h.Runner.Reports.ChangedFileBlobs(r.Context(), r.PathValue("id"), query.Get("old"), query.Get("new"))
	if err != nil {
		return err
	}
	var page *diff.Page
	switch query.Get("as") {
	case "", "text":
		page, err = blobs.Lines(r.Context(), skip)
	case "hex":
		page, err = blobs.FirstBytes(r.Context())
	default:
		err = badField("as", "must be text or hex")
	}
	if err != nil {
		return err
	}
	return reply(w, page)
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
