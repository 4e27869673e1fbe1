package config

import (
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

// Agents returns Settings.Agents without reading any other key. With an error it returns the built-in presets.
func Agents(dirs home.Dirs) (agent.Catalog, error) {
	doc, err := readSettingsFile(dirs.ConfigFile())
	if doc == nil {
		return agent.Catalog{}, err
	}
	agents := doc.Root.Member(agentsKey)
	if agents == nil {
		return agent.Catalog{}, nil
	}
	return agent.ReadCatalog(agents)
}
