// Package advice finds the setup commands that could be install steps, for `laneward baseline`. Call For.
//
// A step keeps the person's own command and options. Its inputs, and whether a part has to
// stay in setup, are what `laneward init` would propose. Where it cannot tell what a
// command reads, the package gives no advice, because a step that lacks an input is wrong.
package advice

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/language/python"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// A Move says how to replace one setup command. It may rely on the moves before it. Its lists are never null.
type Move struct {
	Replaces []string `json:"replaces"`
	// Install goes at the end of the setting install, and Setup takes the command's place in setup.
	Install []lane.InstallStep `json:"install"`
	Setup   [][]string         `json:"setup"`
	// Overtakes lists the earlier setup commands that would then run after the steps,
	// and whose effect is not known. The move is right only if the steps do not need them.
	Overtakes [][]string `json:"overtakes"`
}

// For returns the moves for the setup commands of settings, in their order, going by the last commit of repo.
func For(ctx context.Context, repo *gitrepo.Repo, settings config.Settings) ([]Move, error) {
	if len(settings.Setup) == 0 {
		return nil, nil
	}
	roots, err := source.Roots(ctx, repo)
	if err != nil {
		return nil, err
	}
	a := adviser{root: roots[0], checkout: repo.Root, settings: settings, room: lane.MaxInstallSteps - len(settings.Install)}
	var moves []Move
	for _, argv := range settings.Setup {
		if move := a.consider(argv); len(move.Install) > 0 {
			moves = append(moves, move)
		}
	}
	if !a.gains {
		return nil, nil
	}
	return moves, nil
}

// An adviser goes through the setup commands in order.
type adviser struct {
	root     source.Dir
	checkout string
	settings config.Settings

	room    int    // for further install steps
	staying []call // the calls so far that stay in setup
	gains   bool   // one of the steps so far downloads something
}

// A split is what one call becomes.
type split struct {
	step lane.InstallStep
	// rest, if it is set, is the part that needs the sources and so stays in setup.
	rest []string
}

// consider returns the move for a setup command. It has no steps if the command stays as it is.
func (a *adviser) consider(argv []string) Move {
	move := Move{Replaces: argv, Setup: [][]string{}, Overtakes: [][]string{}}
	for _, c := range callsOf(argv) {
		s, canMove := a.split(c)
		if !canMove {
			a.staying = append(a.staying, c)
			move.Setup = append(move.Setup, c.command(c.argv))
			continue
		}
		a.room--
		a.gains = a.gains || !makesVenv(c)
		s.step.Inputs = nonnil.List(s.step.Inputs)
		move.Install = append(move.Install, s.step)
		move.Overtakes = a.unknownSoFar()
		if s.rest != nil {
			a.staying = append(a.staying, c)
			move.Setup = append(move.Setup, s.rest)
		}
	}
	return move
}

func (a *adviser) split(c call) (s split, canMove bool) {
	if a.room == 0 {
		return split{}, false
	}
	if m := managerOfTool(c); m != nil {
		return a.splitTool(c, m.family)
	}
	in, isInstall := recognise(c)
	if !isInstall || a.isSplitAlready(in) || a.mayNeedEarlier(in) || !in.standsAlone(a.root) {
		return split{}, false
	}
	s, canMove = in.manager.split(in, a.root.Sub(in.dir))
	return s, canMove && !slices.ContainsFunc(s.step.Inputs, a.mayBeCopied)
}

// splitTool serves a call that reads no file of the project.
func (a *adviser) splitTool(c call, f *family) (s split, canMove bool) {
	s.step.Command = c.command(c.argv)
	if c.dir != "." {
		// A step's tree has the directory only if the step has an input there.
		manifest := a.root.Sub(c.dir).FirstExisting(python.Language.Manifests...)
		if manifest == "" {
			return split{}, false
		}
		s.step.Inputs = []string{path.Join(c.dir, manifest)}
	}
	// An earlier command may prepare for this one, or need the version of a tool that this one replaces.
	staysInDir := makesVenv(c) || strings.Contains(c.argv[0], "venv/")
	return s, !slices.ContainsFunc(a.staying, func(earlier call) bool {
		return f.isUsedBy(earlier) && (earlier.dir == c.dir || !staysInDir)
	})
}

// isSplitAlready reports whether the settings have a step for the same install, so that in is the part which had to stay.
func (a *adviser) isSplitAlready(in install) bool {
	return slices.ContainsFunc(a.settings.Install, func(step lane.InstallStep) bool {
		_, found := findInstall(step.Command, in)
		return found
	})
}

// mayNeedEarlier reports whether a command that stays in setup is likely to prepare for in, which therefore cannot run before it.
func (a *adviser) mayNeedEarlier(in install) bool {
	return slices.ContainsFunc(a.staying, func(earlier call) bool {
		if other, isInstall := recognise(earlier); isInstall {
			return other.manager.family == in.manager.family && other.dir == in.dir
		}
		reachesIt := earlier.dir == in.dir || earlier.isScript() || managerOfTool(earlier) != nil || slices.Contains(earlier.argv, "config")
		return reachesIt && in.manager.family.isUsedBy(earlier)
	})
}

// unknownSoFar returns the commands that stay in setup, without those that are known to prepare nothing for another project.
func (a *adviser) unknownSoFar() [][]string {
	unknown := [][]string{}
	for _, c := range a.staying {
		_, isInstall := recognise(c)
		if !isInstall && !c.startsWith("go", "list") && !c.startsWith("mkdir") {
			unknown = append(unknown, c.command(c.argv))
		}
	}
	return unknown
}

// mayBeCopied reports whether setup may get input from the checkout, as with an ignored .npmrc.
// An install step gets only committed files.
func (a *adviser) mayBeCopied(input string) bool {
	isCommitted := a.root.Has(input) || a.root.Sub(input).Exists()
	if isCommitted || len(a.settings.Copy)+len(a.settings.Include) == 0 {
		return false
	}
	_, err := os.Lstat(filepath.Join(a.checkout, strings.TrimPrefix(input, "**/")))
	return err == nil
}
