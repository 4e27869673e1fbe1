package hub

import (
	"context"
	"net/http"
)

func (h *Hub) rebaseLane(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Onto string `json:"onto"`
	}
	if r.ContentLength != 0 {
		if err := decode(w, r, &body); err != nil {
			return err
		}
	}
	id := r.PathValue("id")
	mover, warnings := h.Runner.KeepingWarnings()
	if err := mover.QueueRebase(context.WithoutCancel(r.Context()), id, body.Onto); err != nil {
		return withStatus(http.StatusConflict, err)
	}
	rebased, err := h.Runner.Reports.Show(r.Context(), id)
	if err != nil {
		return err
	}
	fields, err := fieldsOf(rebased)
	if err != nil {
		return err
	}
	fields["warnings"] = warnings()
	return reply(w, fields)
}
