package plan

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
)

// setUpAgent plans the agent's settings. It takes the program from the image, or else mounts the host's.
func (b *builder) setUpAgent(ctx context.Context) (program string, err error) {
	hasProgram, files, err := b.probeAgent(ctx)
	if err != nil {
		return "", err
	}
	b.plan.Agent.SystemFiles = map[string]string{}
	for _, file := range files {
		if err := b.planSystemFile(file); err != nil {
			return "", err
		}
	}
	if hasProgram {
		return b.preset.Program.Name, nil
	}
	installed, err := b.preset.Program.FindOnHost(os.Getenv("LANEWARD_AGENT_BIN"))
	if err != nil {
		return "", err
	}
	return installed.Bin, b.planner.addMounts(&b.plan.Template, b.lane.Subject(), installed.Mounts)
}

// imageFile is what an image has at one of a preset's SystemFiles.
type imageFile struct {
	name string
	// realPath is name with its links resolved.
	realPath string
	text     string
}

// agentProbe prints, for each file in its arguments, the real path, the text and a NUL. It fails if there is no program $0.
const agentProbe = `for file; do readlink -f "$file" || echo "$file"; cat "$file"; printf '\0'; done; command -v "$0" >/dev/null`

// probeAgent finds what the image has of the agent.
func (b *builder) probeAgent(ctx context.Context) (hasProgram bool, files []imageFile, err error) {
	names := b.preset.SystemFiles(b.choices)
	out, err := b.planner.Containers.Probe(ctx, b.plan.Template, slices.Concat([]string{"sh", "-c", agentProbe, b.preset.Program.Name}, names))
	_, absent := errors.AsType[container.ProbeError](err)
	if err != nil && !absent {
		return false, nil, err
	}
	rest := string(out)
	for _, name := range names {
		var found string
		found, rest, _ = strings.Cut(rest, "\x00")
		realPath, text, _ := strings.Cut(found, "\n")
		files = append(files, imageFile{name: name, realPath: cmp.Or(realPath, name), text: text}) // an image without a shell prints nothing
	}
	return !absent, files, nil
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
