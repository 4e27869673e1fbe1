package hub

import (
	"encoding/json"
	"net/http"

	"github.com/laneward/laneward/internal/report/wording"
)

// showLane replies with a lane's report, and with the words that `laneward show` has for it.
func (h *Hub) showLane(w http.ResponseWriter, r *http.Request) error {
	shown, err := h.Runner.Reports.ShowWithBrief(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	l, err := h.Runner.Store.Get(r.Context(), shown.ID)
	if err != nil {
		return err
	}
	steps, err := h.Runner.Reports.History(r.Context(), l.ID)
	if err != nil {
		return err
	}
	body, err := fieldsOf(shown)
	if err != nil {
		return err
	}
	body["verdict"] = wording.Of(shown.Lane)
	body["history"] = wording.History(steps)
	body["removal"] = wording.Removal(l)
	return reply(w, body)
}

// fieldsOf returns the fields of a struct as JSON has them, so that more can be added.
func fieldsOf(value any) (object, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var encoded map[string]json.RawMessage
	if err := json.Unmarshal(data, &encoded); err != nil {
		return nil, err
	}
	fields := object{}
	for name, field := range encoded {
		fields[name] = field
	}
	return fields, nil
}
