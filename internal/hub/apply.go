package hub

import (
	"context"
	"net/http"
)

// applyRoutes bring the changes of lanes into the person's checkout.
func (h *Hub) applyRoutes() map[string]route {
	background := &integrations{runner: h.Runner}
	return map[string]route{
		"POST /lanes/{id}/apply":    h.applyLane,
		"POST /integrations":        background.start,
		"GET /integrations/{id}":    background.show,
		"DELETE /integrations/{id}": background.stop,
	}
}

func (h *Hub) applyLane(w http.ResponseWriter, r *http.Request) error {
	l, err := h.Runner.Recovery.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	applied, _, err := h.Runner.Apply(context.WithoutCancel(r.Context()), l.ID, l.Checkout, false)
	if err != nil {
		return withStatus(http.StatusConflict, err)
	}
	return reply(w, applied)
}
