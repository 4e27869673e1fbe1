package advice

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lists"
)

// An install is a call that installs a project's dependencies. Its dir is the project's.
type install struct {
	call
	manager *manager
	// firstArg is the index in argv after the program and its subcommand.
	firstArg int
	// files are the requirements and constraints that a pip command names.
	files []string
}

// fileOptions are the options of pip that name a file.
var fileOptions = []string{"-r", "--requirement", "-c", "--constraint"}

// unknownReach lists the options with which an install reads other files than usual, or is no install of the project.
var unknownReach = strings.Fields(`-g --global --location -e --editable --install-links --no-editable --filter --workspace -w
	--userconfig --gemfile --manifest-path --project --config-file --lockfile-dir --local --offline --package-lock-only --lockfile-only
	-v --version -h --help`)

// recognise reports whether c is an install, with no argument that could make it read further files.
func recognise(c call) (_ install, isInstall bool) {
	for _, m := range managers {
		if in, isInstall := m.recognise(c); isInstall {
			return in, true
		}
	}
	return install{}, false
}

func (m *manager) recognise(c call) (_ install, isInstall bool) {
	in := install{call: m.withoutDirOption(c), manager: m}
	in.firstArg = len(strings.Fields(m.install.FindString(spaced(in.call))))
	if in.firstArg == 0 || in.firstArg > len(in.argv) {
		return install{}, false
	}
	isInstall = in.readArguments()
	return in, isInstall
}

// withoutDirOption turns a call such as `npm ci --prefix web` into `npm ci` in web.
func (m *manager) withoutDirOption(c call) call {
	for i, word := range c.argv {
		option, dir, isJoined := strings.Cut(word, "=")
		end := i + 1
		if !isJoined && end < len(c.argv) {
			dir = c.argv[end]
			end++
		}
		// A program that is given by its path would not be found from the other directory.
		if slices.Contains(m.dirOptions, option) && i > 0 && isInside(c.dir, dir) && !strings.Contains(c.argv[0], "/") {
			return call{dir: path.Join(c.dir, dir), env: c.env, argv: slices.Concat(c.argv[:i], c.argv[end:])}
		}
	}
	return c
}

// readArguments fills in in.files, and reports whether it understands every argument.
func (in *install) readArguments() bool {
	args := in.argv[in.firstArg:]
	for i := 0; i < len(args); i++ {
		option, value, isJoined := strings.Cut(args[i], "=")
		namesFile := in.manager.family == pythonFamily && slices.Contains(fileOptions, option)
		takesValue := namesFile || slices.Contains(in.manager.valueOptions, option)
		if takesValue && !isJoined && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case namesFile:
			in.files = append(in.files, value)
		case !strings.HasPrefix(option, "-"), slices.Contains(unknownReach, option), looksLikePath(value):
			return false
		}
	}
	return !slices.ContainsFunc(in.env, func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return looksLikePath(value)
	})
}

// looksLikePath reports whether value may name a file of the repository. A URL or a version does not.
func looksLikePath(value string) bool {
	isURL := strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "http://")
	return !isURL && strings.ContainsAny(value, "./") && strings.Trim(value, "0123456789.") != "" || value == "."
}

// standsAlone is false if the project may belong to a workspace above it, whose files the install would then read.
func (in install) standsAlone(root source.Dir) bool {
	family := in.manager.family
	if root.Sub(in.dir).FirstExisting(family.lockFiles...) != "" {
		return true
	}
	for dir := in.dir; dir != "."; {
		dir = path.Dir(dir)
		if root.Sub(dir).FirstExisting(family.workspaceFiles...) != "" {
			return false
		}
	}
	return true
}

// step returns the step that runs argv as in is run. Its inputs count from the project's directory.
func (in install) step(argv, inputs []string) (_ lane.InstallStep, isValid bool) {
	step := lane.InstallStep{Command: in.command(argv)}
	for _, input := range inputs {
		clean, err := lane.ParseInput(path.Join(in.dir, input))
		if err != nil {
			return lane.InstallStep{}, false
		}
		step.Inputs = lists.AppendNew(step.Inputs, clean)
	}
	return step, true
}

// A wrappedInstall is an install at the end of a command, whose first words may be a program that runs it.
type wrappedInstall struct {
	install
	wrapper []string
}

// findInstall looks in argv for an install by the same manager as like, in the same directory and of the same files.
func findInstall(argv []string, like install) (_ wrappedInstall, found bool) {
	for _, c := range callsOf(argv) {
		for start := range c.argv {
			if start > 0 && strings.HasPrefix(c.argv[start-1], "-") {
				continue // as in `npm install --global yarn`
			}
			in, isInstall := like.manager.recognise(call{dir: c.dir, argv: c.argv[start:]})
			if isInstall && in.dir == like.dir && slices.Equal(in.files, like.files) {
				return wrappedInstall{in, c.argv[:start]}, true
			}
		}
	}
	return wrappedInstall{}, false
}
