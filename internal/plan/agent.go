package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
)

// ChooseAgent checks the agent that spec names. If it names none, LANEWARD_AGENT
// or LANEWARD_AGENT_WRITE may. It returns spec with the agent that was chosen.
func ChooseAgent(spec lane.Spec) (lane.Spec, error) {
	if !spec.HasAgent() {
		spec.Agent = strings.TrimSpace(os.Getenv("LANEWARD_AGENT"))
		if template := os.Getenv("LANEWARD_AGENT_WRITE"); template != "" {
			command, err := agent.CommandFromTemplate(template, os.Getenv("LANEWARD_AGENT_BIN"), spec.Model, os.Getenv)
			if err != nil {
				return spec, err
			}
			spec.Command = command
		}
	}
	if spec.Agent == "" {
		return spec, nil
	}
	preset, err := agent.Lookup(spec.Agent)
	if err != nil {
		return spec, err
	}
	spec.Agent = preset.Name
	return spec, nil
}

// planAgent settles the agent's command, and finds a preset's key and program.
func (b *builder) planAgent(ctx context.Context) error {
	p, spec := b.plan, b.lane.Spec
	p.Agent.Command = spec.Command
	switch {
	case !spec.HasAgent():
		b.notReady(fault.Input("lane %s has no agent to run", b.lane.ID).
			Hint("laneward run %s --agent claude|codex, or: laneward run %[1]s -- COMMAND...", b.lane.ID))
		return nil
	case b.preset == nil:
		return nil
	case len(spec.Command) == 0 && spec.Brief == "":
		b.notReady(fault.Input("%s needs a brief", b.preset.Name).
			Hint("pass --brief FILE; or, to talk to it yourself: --agent %s -- %[1]s", b.preset.Name))
	}
	p.Agent.Withheld = b.steeringByRepository()
	if err := b.bindAgentKey(ctx); err != nil {
		return err
	}
	for _, entry := range p.Network.Policy.API.Widened {
		if warning := allowlist.OpenAPIWarning(entry); warning != "" {
			b.say.Warn("%s", warning)
		}
	}
	program, err := b.setUpAgent(ctx)
	if fault.IsInput(err) {
		b.notReady(err)
	} else if err != nil {
		return err
	}
	p.Template.Env = environ.Merge(b.preset.Env, p.Template.Env)
	if len(spec.Command) == 0 {
		p.Agent.Preset = b.preset
		p.Agent.Command = b.preset.Command(program, spec.Model, p.Settings.VendorSearch, os.Getenv)
	}
	return nil
}

// steeringByRepository returns the entries of a repository's or a bundle's env.set that
// would give the agent another server or key. Projects set those for their own tests.
func (b *builder) steeringByRepository() (entries []string) {
	settings := b.plan.Settings
	for _, entry := range settings.EnvSet {
		steers := slices.ContainsFunc(b.preset.Steering, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
		if steers && !slices.Contains(slices.Concat(settings.OwnVariables, settings.EnvPass, b.lane.Spec.Env), entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// bindAgentKey binds the first of the preset's API keys that has a value.
func (b *builder) bindAgentKey(ctx context.Context) error {
	for _, key := range b.preset.Keys {
		placeholder, err := b.bind(ctx, b.binding(key.Name, b.preset.Domains))
		if err != nil {
			return err
		}
		if placeholder != "" {
			b.plan.Agent.Key, b.plan.Agent.Account = key.Name, b.accountOf(key.Name, b.preset.Domains[0])
			b.plan.Agent.Env = []string{key.LaneName + "=" + placeholder}
			maps.Copy(b.plan.HomeFiles, b.preset.HomeFiles(placeholder))
			return nil
		}
	}
	b.notReady(b.preset.MissingKeyError())
	return nil
}

// accountOf returns a digest of a bound secret and the host that it is for.
func (b *builder) accountOf(name, host string) string {
	i := slices.IndexFunc(b.plan.Secrets, func(s swap.Secret) bool { return s.Name == name })
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(host+" "+b.plan.Secrets[i].Value)))
}

// setUpAgent plans the agent's settings. It takes the program from the image, or else mounts the host's.
func (b *builder) setUpAgent(ctx context.Context) (program string, err error) {
	found, err := b.probeAgent(ctx)
	if err != nil {
		return "", err
	}
	if err := b.planSystemFile(found); err != nil {
		return "", err
	}
	if found.hasProgram {
		return b.preset.Name, nil
	}
	installed, err := b.preset.FindOnHost(os.Getenv("LANEWARD_AGENT_BIN"))
	if err != nil {
		return "", err
	}
	return installed.Bin, b.planner.addMounts(&b.plan.Template, b.lane.Subject(), installed.Mounts)
}

// agentInImage is what an image has of an agent.
type agentInImage struct {
	hasProgram bool
	// systemFile is the preset's SystemFile with links resolved, and systemSettings is its text.
	systemFile, systemSettings string
}

// agentProbe prints the real path of the file $1 and then its text. It fails if there is no program $0.
const agentProbe = `readlink -f "$1" || echo "$1"; cat "$1"; command -v "$0" >/dev/null`

func (b *builder) probeAgent(ctx context.Context) (agentInImage, error) {
	out, err := b.planner.Containers.Probe(ctx, b.plan.Template, []string{"sh", "-c", agentProbe, b.preset.Name, b.preset.SystemFile})
	_, absent := errors.AsType[container.ProbeError](err)
	if err != nil && !absent {
		return agentInImage{}, err
	}
	file, settings, _ := strings.Cut(string(out), "\n")
	file = cmp.Or(file, b.preset.SystemFile) // an image without a shell prints nothing
	return agentInImage{hasProgram: !absent, systemFile: file, systemSettings: settings}, nil
}

// planSystemFile gives the agent the preset's settings, unless the person has mounted their own in that place.
func (b *builder) planSystemFile(found agentInImage) error {
	for _, mount := range b.plan.Template.HostMounts {
		if mounts.Within(found.systemFile, mount.Target) {
			return nil
		}
	}
	settings, err := b.preset.SystemSettings(found.systemSettings, b.plan.Settings.VendorSearch)
	if err != nil {
		return fault.Input("cannot read the image's %s: %w", b.preset.SystemFile, err).Hint("correct that file, or remove it from the image")
	}
	b.plan.Agent.SystemFiles = map[string]string{found.systemFile: settings}
	return nil
}
