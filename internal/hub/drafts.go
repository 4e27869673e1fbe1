package hub

import (
	"errors"
	"net/http"
	"sync"

	"github.com/laneward/laneward/internal/lane/drafts"
)

// draftsMutex makes one step of reading, changing and writing a drafts file.
var draftsMutex sync.Mutex

func (h *Hub) draftRoutes() map[string]route {
	return map[string]route{
		"GET /drafts":       h.showDrafts,
		"POST /drafts":      h.editDrafts,
		"GET /drafts/{id}":  h.showDrafts,
		"POST /drafts/{id}": h.editDrafts,
	}
}

// loadDrafts returns those of the lane that the request names, or else those of the form for a new lane.
func (h *Hub) loadDrafts(r *http.Request) (all drafts.Values, dir string, err error) {
	dir = h.Runner.Dirs.State
	if id := r.PathValue("id"); id != "" {
		l, err := h.Runner.Store.Get(r.Context(), id)
		if err != nil {
			return nil, "", err
		}
		dir = l.Dir
	}
	all, err = drafts.Load(dir)
	return all, dir, err
}

func (h *Hub) showDrafts(w http.ResponseWriter, r *http.Request) error {
	all, _, err := h.loadDrafts(r)
	if err != nil {
		return err
	}
	return reply(w, all)
}

// editDrafts sets the values in the body, and deletes those that are null. It leaves
// the others, so that two tabs do not undo each other's comments.
func (h *Hub) editDrafts(w http.ResponseWriter, r *http.Request) error {
	var edits drafts.Values
	if err := decode(w, r, &edits); err != nil {
		return err
	}
	draftsMutex.Lock()
	defer draftsMutex.Unlock()
	all, dir, err := h.loadDrafts(r)
	if err != nil {
		return err
	}
	for name, value := range edits {
		all[name] = value
		if string(value) == "null" {
			delete(all, name)
		}
	}
	if err := drafts.Save(dir, all); errors.Is(err, drafts.ErrTooLarge) {
		return withStatus(http.StatusRequestEntityTooLarge, err)
	} else if err != nil {
		return err
	}
	return reply(w, object{"drafts": len(all)})
}
