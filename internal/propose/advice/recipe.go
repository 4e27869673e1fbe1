package advice

import (
	"slices"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// leavesOutOwn matches the options with which an install leaves out the project's own packages.
var leavesOutOwn = lazyregexp.New(`^--(no-install-|no-root$|no-directory$|ignore-scripts$)`)

// likeInit returns a manager's split function, which follows init's recipe for a project in that language.
func likeInit(l language.Language) func(install, source.Dir) (split, bool) {
	return func(in install, dir source.Dir) (split, bool) {
		if dir.FirstExisting(l.Manifests...) == "" {
			return split{}, false
		}
		recipe, err := l.Read(dir)
		if err != nil {
			return split{}, false // the install itself reports a broken manifest
		}
		var inputs []string
		for _, step := range recipe.Install {
			inputs = append(inputs, step.Inputs...) // a step also sees those of the steps before it
			if proposed, found := findInstall(language.RunIn(in.dir, step.Command), in); found {
				return splitAs(in, proposed, inputs, recipe.Setup)
			}
		}
		return split{}, false
	}
}

// splitAs does to the person's install what init does to its own, which is proposed. setup holds init's setup commands.
func splitAs(in install, proposed wrappedInstall, inputs []string, setup [][]string) (s split, canMove bool) {
	argv := in.argv
	for _, option := range proposed.argv[proposed.firstArg:] {
		if leavesOutOwn.MatchString(option) {
			argv = lists.AppendNew(argv, option)
		}
	}
	s.step, canMove = in.step(slices.Concat(proposed.wrapper, argv), inputs)

	installsAgain := slices.ContainsFunc(setup, func(command []string) bool {
		_, found := findInstall(language.RunIn(in.dir, command), in)
		return found
	})
	// The step does less than the person's command if it has gained an option, or if its wrapper leaves something to setup.
	if len(argv) > len(in.argv) || installsAgain && len(proposed.wrapper) > 0 {
		s.rest = in.command(in.again())
	}
	return s, canMove
}

// again returns the install's command in a form that keeps the dependencies which are there. `npm ci` would delete them.
func (in install) again() []string {
	if in.program() == "npm" && (in.argv[1] == "ci" || in.argv[1] == "clean-install") {
		return slices.Concat([]string{in.argv[0], "install", "--no-save"}, in.argv[2:])
	}
	return in.argv
}
