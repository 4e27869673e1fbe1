package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/home"
)

const agentsKey = "agents"

// readAgents takes presets only from the top of the user file, so that a name means the same in every repository.
func readAgents(l *loader, n *jsondoc.Node) (err error) {
	if err := requireTopLevel(n); err != nil {
		return err
	}
	l.Agents, err = agent.ReadCatalog(n)
	return err
}

// CopyAgents gives a new state directory a config file that holds the person's presets, and none of their other settings.
func CopyAgents(from, to home.Dirs) error {
	text, err := AgentsAlone(from)
	if text == nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to.ConfigFile()), 0o700); err != nil {
		return err
	}
	return os.WriteFile(to.ConfigFile(), text, 0o600)
}

// AgentsAlone returns the text of the config file that CopyAgents writes, or nil if the person has no presets.
func AgentsAlone(dirs home.Dirs) ([]byte, error) {
	agents, err := agentsNode(dirs)
	if agents == nil {
		return nil, err
	}
	return fmt.Appendf(nil, "{%q: %s}", agentsKey, agents.Minimized()), nil
}

// Agents returns Settings.Agents without reading any other key. With an error it returns the built-in presets.
func Agents(dirs home.Dirs) (agent.Catalog, error) {
	agents, err := agentsNode(dirs)
	if agents == nil {
		return agent.Catalog{}, err
	}
	return agent.ReadCatalog(agents)
}

// agentsNode returns the value of "agents" in the user file, or nil.
func agentsNode(dirs home.Dirs) (*jsondoc.Node, error) {
	doc, err := readSettingsFile(dirs.ConfigFile())
	if doc == nil {
		return nil, err
	}
	return doc.Root.Member(agentsKey), nil
}
