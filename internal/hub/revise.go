package hub

import (
	"net/http"
)

func (h *Hub) reviseLane(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Text string `json:"text"`
		By   string `json:"resolved_by"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	revised, err := h.Runner.Revise(r.Context(), r.PathValue("id"), body.Text, actor(body.By))
	if err != nil {
		return err
	}
	return reply(w, revised)
}
