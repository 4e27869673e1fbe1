package plan

import (
	"os"
	"strings"

	"github.com/laneward/laneward/internal/agent/agentfiles"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/homeloan"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/secrets/inventory"
)

// maxLeftOutWarnings is how many things that agent_files leaves out are named at one start.
const maxLeftOutWarnings = 10

// AgentFiles reads the person's instructions and skills as they are now, for a container of l's agent.
// It tells the person once for a repository what comes along, and what does not.
func (pl *Planner) AgentFiles(l *lane.Lane, p *Plan) ([]homeloan.Item, error) {
	if pl.Sent != nil {
		return pl.Sent.AgentFiles, nil
	}
	found, err := agentfiles.Collect(pl.agentFilesRequest(l, p))
	if err != nil {
		return nil, err
	}
	once := pl.onceWarner(l)
	if from := strings.Join(found.From, ", "); from != "" && once.isNew("agent_files "+from) {
		once.say.Step("the agent gets your %s (agent_files)", from)
	}
	warnOfLeftOut(once, found.LeftOut)
	return found.Files, nil
}

func warnOfLeftOut(once onceWarner, leftOut []string) {
	warned := 0
	for _, what := range leftOut {
		if warned == maxLeftOutWarnings {
			once.say.Warn("agent_files leaves out more, which the next start of an agent names")
			return
		}
		if once.isNew("agent_files " + what) {
			once.say.Warn("agent_files leaves out %s", what)
			warned++
		}
	}
}

// checkAgentFiles keeps the agent from starting if agent_files names too much.
func (b *builder) checkAgentFiles() {
	if b.planner.Sent != nil {
		return
	}
	if err := agentfiles.Check(b.planner.agentFilesRequest(b.lane, b.plan)); err != nil {
		b.notReady(err)
	}
}

func (pl *Planner) agentFilesRequest(l *lane.Lane, p *Plan) agentfiles.Request {
	entries := p.Settings.AgentFiles
	if entries == nil && l.Pin == nil { // a lane from a bundle gets nothing of the person's
		entries = []string{agentfiles.Default}
	}
	var defaults []string
	if preset := p.Settings.Agents.Named(l.Spec.Agent); preset != nil {
		defaults = preset.Files
	}
	return agentfiles.Request{
		Entries: entries, Defaults: defaults,
		HostEnv: os.Environ(), LaneEnv: p.Agent.Environment(p.Template.Env),
		Forbidden: []string{pl.Dirs.State, pl.Dirs.Data, pl.Dirs.Config, os.Getenv("XDG_RUNTIME_DIR")},
		Known:     func() (*secrets.Known, error) { return pl.knownSecrets(p) },
	}
}

// knownSecrets returns the secrets of this process's environment, those that Laneward stores, and those bound in p.
func (pl *Planner) knownSecrets(p *Plan) (*secrets.Known, error) {
	var all inventory.Inventory
	all.AddVariables(nil)
	for _, secret := range p.Secrets {
		all.Known.Add(secret.Name, secret.Value)
	}
	return &all.Known, all.AddStored(pl.Dirs)
}
