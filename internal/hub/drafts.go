package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/util/fault"
)

// draftsFile has what the person has typed and not sent. The one in a lane's directory has
// the comments and the revision for that lane, and goes with it. The one in the state directory
// has the form for a new lane. No container sees either.
//
// The browser cannot keep them: its storage is emptied with each start of the hub, and whoever
// has the port in between can read and change it.
const draftsFile = "drafts.json"

// drafts are the dashboard's own values, by name. The hub does not look into them.
type drafts map[string]json.RawMessage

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

func (h *Hub) loadDrafts(r *http.Request) (all drafts, path string, err error) {
	dir := h.Runner.Dirs.State
	if id := r.PathValue("id"); id != "" {
		l, err := h.Runner.Store.Get(r.Context(), id)
		if err != nil {
			return nil, "", err
		}
		dir = l.Dir
	}
	all, path = drafts{}, filepath.Join(dir, draftsFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return all, path, nil
	} else if err != nil {
		return nil, "", err
	}
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, "", fmt.Errorf("the drafts in %s cannot be read; mend or delete that file: %w", path, err)
	}
	return all, path, nil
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
	var edits drafts
	if err := decode(w, r, &edits); err != nil {
		return err
	}
	draftsMutex.Lock()
	defer draftsMutex.Unlock()
	all, path, err := h.loadDrafts(r)
	if err != nil {
		return err
	}
	for name, value := range edits {
		all[name] = value
		if string(value) == "null" {
			delete(all, name)
		}
	}
	data, err := json.Marshal(all)
	if err != nil {
		return err
	}
	if len(data) > maxBody {
		return withStatus(http.StatusRequestEntityTooLarge, fault.Input("the drafts are over 2 MiB").Hint("send or delete some"))
	}
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	return reply(w, object{"drafts": len(all)})
}
