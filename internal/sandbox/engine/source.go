package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"
)

// sourceVariable is set by the runner image. It names the file through which all
// the processes of a pod, detached helpers included, share one Source.
const sourceVariable = "LANEWARD_IMAGE_SOURCE"

// Source is the only place from which the engine of a remote lane's pod gets images.
type Source struct {
	Registry RegistryAccess `json:"registry"`
	// Images are by the names that package image looks up.
	Images map[string]SourceImage `json:"images"`
}

// RegistryAccess is what it takes to talk to one registry.
type RegistryAccess struct {
	// Host is HOST[:PORT].
	Host      string `json:"host"`
	PlainHTTP bool   `json:"plain_http,omitempty"`
	Login     Login  `json:"login,omitzero"`
	// Root is the certificate, as PEM, through which the person's machine trusts the registry.
	Root string `json:"root,omitempty"`
}

// SourceImage is one image of a Source.
type SourceImage struct {
	// Reference is REPOSITORY@DIGEST.
	Reference string `json:"reference"`
	// ID is the image's id on the person's machine. A push can change the format, and with it the id.
	ID string `json:"id,omitempty"`
}

// Login is a registry's entry in Podman's auth.json or Docker's config.json.
type Login struct {
	// Auth is USER:PASSWORD in base64.
	Auth          string `json:"auth,omitempty"`
	IdentityToken string `json:"identitytoken,omitempty"`
}

// Format hides the login from every verb of package fmt.
func (Login) Format(f fmt.State, _ rune) { fmt.Fprint(f, "(hidden)") }

// UseSource makes source the only origin of images for this engine and, in the
// runner image, for every engine that Find returns from now on. Those get no login, which thus stays off the disk.
func (e *Engine) UseSource(source Source) error {
	e.Source = new(source)
	source.Registry.Login = Login{}
	path := os.Getenv(sourceVariable)
	if path == "" {
		return nil
	}
	text, err := json.Marshal(source)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o600)
}

// sharedSource returns what UseSource has saved, or nil outside the runner image.
// Until something is saved, the source has no images.
func sharedSource() (*Source, error) {
	path := os.Getenv(sourceVariable)
	if path == "" {
		return nil, nil
	}
	source := new(Source)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return source, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, source); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return source, nil
}
