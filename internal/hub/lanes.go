package hub

import (
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/nonnil"
)

func (h *Hub) listLanes(w http.ResponseWriter, r *http.Request) error {
	reports, err := h.Runner.Reports.List(r.Context())
	if err != nil {
		return err
	}
	return reply(w, reports)
}

func (h *Hub) removeLane(w http.ResponseWriter, r *http.Request) error {
	id, force := r.PathValue("id"), r.URL.Query().Get("force") == "true"
	kept, err := h.Runner.Remove(r.Context(), id, force)
	if !force && forceWouldRemove(err) {
		return replyWith(w, http.StatusConflict, object{"error": err.Error(), "hint": fault.HintOf(err), "needs_force": true})
	}
	if err != nil {
		return withStatus(http.StatusConflict, err)
	}
	var rows []wording.Row
	if kept != nil {
		rows = wording.Kept(kept)
	}
	return reply(w, object{"lane_id": id, "deleted": true, "kept": kept, "rows": nonnil.List(rows)})
}

// forceWouldRemove reports whether a removal was refused for what it would lose. Force is no help with a lane that is in use.
func forceWouldRemove(err error) bool {
	return fault.IsInput(err) && !errors.Is(err, store.ErrBusy) && !errors.Is(err, store.ErrNotFound)
}

func (h *Hub) stopLane(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	stop := h.Runner.Stop
	if r.URL.Query().Get("force") == "true" {
		stop = h.Runner.ForceStop
	}
	// Stop goes on if the client disconnects. After half a stop, the conductor might start the lane again.
	interrupted, err := stop(context.WithoutCancel(r.Context()), id)
	if err != nil {
		return err
	}
	// The lane may have come to its verdict first, and then nothing was stopped.
	l, err := h.Runner.Recovery.Get(r.Context(), id)
	if interrupted && errors.Is(err, store.ErrNotFound) { // it was still being made
		return reply(w, object{"lane_id": id, "interrupted": true, "stopped": true, "status": "removed"})
	}
	if err != nil {
		return err
	}
	return reply(w, object{"lane_id": id, "interrupted": interrupted, "stopped": l.Paused, "status": l.Status})
}

func (h *Hub) retryLane(w http.ResponseWriter, r *http.Request) error {
	if err := h.Runner.Retry(r.Context(), r.PathValue("id")); err != nil {
		return withStatus(http.StatusConflict, err)
	}
	return reply(w, object{"lane_id": r.PathValue("id"), "status": lane.Pending})
}

// checkLane queues a lane for the conductor to judge again.
func (h *Hub) checkLane(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Own    []string `json:"owned_paths"`
		Accept []string `json:"accept"`
	}
	if r.ContentLength != 0 {
		if err := decode(w, r, &body); err != nil {
			return err
		}
	}
	if err := h.Runner.QueueCheck(r.Context(), r.PathValue("id"), body.Own, body.Accept); err != nil {
		return withStatus(http.StatusConflict, err)
	}
	return reply(w, object{"lane_id": r.PathValue("id"), "status": lane.Pending})
}

// canStart says whether the queue would let the lane start, and if not, why.
func (h *Hub) canStart(w http.ResponseWriter, r *http.Request) error {
	allowed, reason, err := h.Runner.Reports.CanStart(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(w, object{"allowed": allowed, "reason": reason})
}

func (h *Hub) setAllowed(allowed bool) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body struct {
			Domain string `json:"domain"`
			By     string `json:"resolved_by"`
		}
		if err := decode(w, r, &body); err != nil {
			return err
		}
		result, err := h.Runner.Allowlists.Set(r.Context(), allowlist.Scope{Lane: r.PathValue("id")}, body.Domain, allowed, actor(body.By))
		if err != nil {
			return err
		}
		return reply(w, result)
	}
}

func (h *Hub) settings(w http.ResponseWriter, _ *http.Request) error {
	settings, err := config.Redact(h.Runner.Dirs.ConfigFile(), os.Environ())
	if err != nil {
		return withStatus(http.StatusInternalServerError, err)
	}
	return reply(w, settings)
}
