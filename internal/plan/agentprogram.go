package plan

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
)

// setUpAgent plans the agent's settings, and returns its program. It takes
// that, and each program that it needs, from the image, or else mounts the host's.
func (b *builder) setUpAgent(ctx context.Context) (program string, err error) {
	image, err := b.probeAgent(ctx)
	if err != nil {
		return "", err
	}
	b.plan.Agent.SystemFiles = map[string]string{}
	for _, file := range image.files {
		if err := b.planSystemFile(file); err != nil {
			return "", err
		}
	}
	installed := agent.Installed{Bin: b.preset.Program.Name}
	if !image.hasProgram {
		if installed, err = b.preset.Program.FindOnHost(os.Getenv("LANEWARD_AGENT_BIN")); err != nil {
			return "", err
		}
	}
	for _, name := range image.lacks {
		mount, err := b.preset.Program.FindNeeded(name)
		if err != nil {
			return "", err
		}
		installed.Mounts = append(installed.Mounts, mount)
	}
	if len(installed.Mounts) > 0 {
		err = b.planner.addMounts(&b.plan.Template, b.lane.Subject(), installed.Mounts)
	}
	if err == nil && installed.Script != "" {
		err = b.planLauncher(ctx, installed)
	}
	return installed.Bin, err
}

// nodeProbe prints the path of the first of its arguments that is a node which starts.
const nodeProbe = `for node; do "$node" --version >/dev/null && command -v "$node" && exit; done; exit 1`

// planLauncher makes the command of an agent that runs on Node. It prefers
// the host's node, which the agent was installed for, to the project's.
func (b *builder) planLauncher(ctx context.Context, installed agent.Installed) error {
	out, err := b.planner.Containers.Probe(ctx, b.plan.Template, []string{"sh", "-c", nodeProbe, "sh", installed.Node, "node"})
	if _, none := errors.AsType[container.ProbeError](err); none {
		return b.preset.Program.NoNodeError(installed)
	} else if err != nil {
		return err
	}
	b.plan.Agent.SystemFiles[installed.Bin] = installed.Launcher(strings.TrimSpace(string(out)))
	return nil
}

// agentInImage is what an image has of an agent.
type agentInImage struct {
	hasProgram bool
	// lacks are those of the program's Needs that it does not have.
	lacks []string
	files []imageFile
}

// imageFile is what an image has at one of a preset's SystemFiles.
type imageFile struct {
	name string
	// realPath is name with its links resolved.
	realPath string
	text     string
}

// agentProbe prints a line of the programs in $1 that are missing. For each further argument
// it prints that file's real path, its text and a NUL. It fails if there is no program $0.
const agentProbe = `for name in $1; do command -v "$name" >/dev/null || printf '%s ' "$name"; done; echo; shift
for file; do readlink -f "$file" || echo "$file"; cat "$file"; printf '\0'; done
command -v "$0" >/dev/null`

func (b *builder) probeAgent(ctx context.Context) (agentInImage, error) {
	program, names := b.preset.Program, b.preset.SystemFiles(b.choices)
	argv := slices.Concat([]string{"sh", "-c", agentProbe, program.Name, strings.Join(program.Needs, " ")}, names)
	out, err := b.planner.Containers.Probe(ctx, b.plan.Template, argv)
	_, absent := errors.AsType[container.ProbeError](err)
	if err != nil && !absent {
		return agentInImage{}, err
	}
	image := agentInImage{hasProgram: !absent}
	missing, rest, _ := strings.Cut(string(out), "\n")
	for _, name := range program.Needs { // and no other name, or the image could ask for any program of the host
		if slices.Contains(strings.Fields(missing), name) {
			image.lacks = append(image.lacks, name)
		}
	}
	for _, name := range names {
		var found string
		found, rest, _ = strings.Cut(rest, "\x00")
		realPath, text, _ := strings.Cut(found, "\n")
		image.files = append(image.files, imageFile{name: name, realPath: cmp.Or(realPath, name), text: text}) // an image without a shell prints nothing
	}
	return image, nil
}

// planSystemFile gives the agent the preset's settings, unless the person has mounted their own in that place.
func (b *builder) planSystemFile(file imageFile) error {
	for _, mount := range b.plan.Template.HostMounts {
		if mounts.Within(file.realPath, mount.Target) {
			return nil
		}
	}
	settings, err := b.preset.SystemSettings(b.choices, file.name, file.text)
	if err != nil {
		return fault.Input("cannot read the image's %s: %w", file.name, err).Hint("correct that file, or remove it from the image")
	}
	b.plan.Agent.SystemFiles[file.realPath] = settings
	return nil
}
