package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
)

// HostSettings says where an agent that runs on the host may be told of a gateway.
type HostSettings struct {
	// Format is that of Files and InCheckout. It is EnvFormat unless the preset names another.
	Format string
	// Files hold the settings of the person and of their machine, best first.
	// A path may have ~/, ${NAME} and ${NAME:-DEFAULT}, and a * in its last part.
	Files []string
	// InCheckout are the files that hold a repository's settings.
	InCheckout []string
	// HeaderVariables add headers to the agent's requests.
	HeaderVariables []string
}

// The formats of HostSettings.
const (
	EnvFormat      = "env" // lines of NAME=VALUE
	ClaudeFormat   = "claude"
	CodexFormat    = "codex"
	OpenCodeFormat = "opencode"
)

func (h *HostSettings) read(n *jsondoc.Node) error {
	return readFields(n, map[string]reader{
		"format":           readString(&h.Format, checkFormat),
		"files":            readStrings(&h.Files, notEmpty),
		"in_checkout":      readStrings(&h.InCheckout, notEmpty),
		"header_variables": readStrings(&h.HeaderVariables, notEmpty),
	})
}

func checkFormat(name string) error {
	formats := []string{EnvFormat, ClaudeFormat, CodexFormat, OpenCodeFormat}
	if !slices.Contains(formats, name) {
		return fmt.Errorf("must be one of %s", strings.Join(formats, ", "))
	}
	return nil
}
