// Package drafts keeps what the person has typed in the dashboard and not sent. Load and Save
// read and write the drafts of a directory, and Unsent says what those of a lane amount to.
//
// A lane's directory has the comments, the revision and the answers for that lane. The state
// directory has the form for a new lane. No container sees either.
//
// The browser cannot keep them: its storage is emptied with each start of the hub, and whoever
// has the port in between can read and change it.
package drafts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/util/fault"
)

// Values are the dashboard's own, by name.
type Values map[string]json.RawMessage

// maxBytes is the most that one directory's drafts may take.
const maxBytes = 2 << 20

// ErrTooLarge is Save's refusal of drafts that take more than that.
var ErrTooLarge = fault.Input("the drafts are over 2 MiB").Hint("send or delete some")

// Path is the file that has the drafts of dir.
func Path(dir string) string { return filepath.Join(dir, "drafts.json") }

// Load returns the drafts of dir, which are empty if none were saved.
func Load(dir string) (Values, error) {
	data, err := os.ReadFile(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return Values{}, nil
	} else if err != nil {
		return nil, err
	}
	var values Values
	if err := json.Unmarshal(data, &values); err != nil {
		return nil, fmt.Errorf("the drafts in %s cannot be read; mend or delete that file: %w", Path(dir), err)
	}
	if values == nil { // the file says null
		return Values{}, nil
	}
	return values, nil
}

// Save replaces the drafts of dir, all or none.
func Save(dir string, values Values) error {
	data, err := json.Marshal(values)
	if err != nil {
		return err
	}
	if len(data) > maxBytes {
		return ErrTooLarge
	}
	return renameio.WriteFile(Path(dir), data, 0o600, renameio.WithTempDir(dir))
}
