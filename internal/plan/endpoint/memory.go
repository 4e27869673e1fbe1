package endpoint

import (
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/model"
)

// Memory remembers at which gateway a key was last used. The hub and the conductor find a stored key
// without the variable that named its gateway, and would otherwise take it for the vendor's.
type Memory struct {
	// Dir has a file for each key. Its name is the key's digest, and it holds the URL.
	Dir string
}

// gatewayOf returns the URL at which the key was last used, or "".
func (m Memory) gatewayOf(key string) string {
	text, err := os.ReadFile(filepath.Join(m.Dir, digest(key)))
	if err != nil {
		return ""
	}
	base, err := model.ParseBaseURL(string(text))
	if err != nil {
		return "a gateway" // the file was cut short
	}
	return base.String()
}

// Note records that the key is used at e.
func (m Memory) Note(key string, e lane.Endpoint) error {
	file, last := filepath.Join(m.Dir, digest(key)), m.gatewayOf(key)
	switch {
	case !e.Gateway && last != "":
		return os.RemoveAll(file) // another lane may have been first
	case !e.Gateway || last == e.URL:
		return nil
	}
	if err := os.MkdirAll(m.Dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(e.URL), 0o600)
}
