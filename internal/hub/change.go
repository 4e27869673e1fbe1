package hub

import (
	"bytes"
	"context"
	"io"
	"net/http"
)

// maxPatch is the most bytes of a patch that one reply holds.
const maxPatch = 512 << 10

// changeRoutes serve what a lane has changed.
func (h *Hub) changeRoutes() map[string]route {
	return map[string]route{
		"GET /lanes/{id}/diff": h.diff,
	}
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
