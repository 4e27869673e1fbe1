package config

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/secrets"
)

// otherVariables are the environment variables that affect Laneward, apart from LANEWARD_*.
var otherVariables = strings.Fields(`ALLOWED_DOMAINS MAX_ACTIVE_LANES BOT_TOKEN API_TOKEN SEARCH_API_KEY
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR`)

// Redacted is the user file as written and the relevant environment variables, with secrets masked.
type Redacted struct {
	File        string         `json:"config_file"`
	Config      any            `json:"config"`
	Environment map[string]any `json:"environment"`
}

// Redact returns the whole user file, unknown keys included, and the variables of
// environ that affect Laneward. It masks both with secrets.Redact.
func Redact(userFile string, environ []string) (*Redacted, error) {
	doc, err := jsondoc.Read(userFile)
	if err != nil {
		return nil, err
	}
	r := &Redacted{File: userFile, Config: map[string]any{}, Environment: map[string]any{}}
	if doc != nil {
		r.Config = secrets.Redact("", doc.Root.Decode())
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "LANEWARD_") || slices.Contains(otherVariables, strings.ToUpper(name)) {
			r.Environment[name] = secrets.Redact(name, value)
		}
	}
	return r, nil
}
