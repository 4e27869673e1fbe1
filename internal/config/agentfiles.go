package config

import (
	"github.com/laneward/laneward/internal/agent/agentfiles"
	"github.com/laneward/laneward/internal/config/jsondoc"
)

// readAgentFiles replaces the list of the layer before. In it, agentfiles.Default stands for that list.
func readAgentFiles(l *loader, n *jsondoc.Node) error {
	if !n.IsList() {
		return n.MustBe("a list of paths").Hint(`write [] for none, or add to the preset's own with [%q, "~/notes.md"]`, agentfiles.Default)
	}
	var written []string
	if err := n.AppendStrings(&written, func(s string) (string, error) { return s, agentfiles.CheckEntry(s) }); err != nil {
		return err
	}
	entries := []string{} // nil would mean the default
	for _, entry := range written {
		if entry == agentfiles.Default && l.AgentFiles != nil {
			entries = append(entries, l.AgentFiles...)
		} else {
			entries = append(entries, entry)
		}
	}
	l.AgentFiles = entries
	return nil
}
