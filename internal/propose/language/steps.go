package language

import (
	"path"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/source"
)

// A Tool is a command that prepares HOME for a project, and reads none of its files.
// It becomes one of the first install steps, which all repositories share.
type Tool struct {
	// Name is what the command provides. Of two different commands with one name, the later would undo the earlier.
	Name    string
	Command []string
}

// AddTool adds a command to r.Tools.
func (r *Recipe) AddTool(name string, command ...string) {
	r.Tools = append(r.Tools, Tool{name, command})
}

// AddStep adds a command that reads only inputs, which are paths or globs from the project's directory,
// and what the steps before it have made. Install steps run first, so after a setup command it becomes another.
func (r *Recipe) AddStep(command []string, inputs ...string) {
	if len(r.Setup) > 0 {
		r.Setup = append(r.Setup, command)
		return
	}
	r.Install = append(r.Install, lane.InstallStep{Command: command, Inputs: inputs})
}

// Keeping returns a command that runs argv, and then undoes what that wrote to file.
// An install step must leave its inputs as they are.
func Keeping(file string, argv ...string) []string {
	return append([]string{"sh", "-c", `touch "$0" && cp "$0" /tmp/kept && "$@" && cp /tmp/kept "$0"`, file}, argv...)
}

// DirsAbove returns the paths from dir to each directory above it, up to the repository's root: "..", "../.." and so on.
func DirsAbove(dir source.Dir) (dirs []string) {
	for up := "."; dir.PathOf(up) != "."; {
		up = path.Join(up, "..")
		dirs = append(dirs, up)
	}
	return dirs
}
