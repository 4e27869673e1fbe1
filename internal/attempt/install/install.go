// Package install runs a project's install steps, once for each content of their inputs.
//
// A step runs with no agent, in a tree that holds its inputs, those of the steps before it,
// and what those steps made. So its result is right for every tree that has the same
// inputs. That result is a layer with two parts: what the step wrote in the tree, and in HOME.
//
// Fill in an Installer and call For. Give the Stack that it returns to a container.
package install

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
)

// An Installer gets the layers for the trees of one lane.
type Installer struct {
	Steps []lane.InstallStep
	// Image identifies the image. Surroundings identifies all else that a step can see
	// besides files and the allowlist: its variables, its mounts and so on.
	Image, Surroundings string
	// Allowlist identifies what a step may reach. Occasion is different for each command that installs.
	Allowlist, Occasion string

	Git *worktree.Worktree
	// AskedBase is the last commit before any agent's change. It is Git.Base unless the lane comes after others.
	AskedBase string

	// Common takes the steps that see no file, Repository those that see the inputs as
	// AskedBase has them, and Own those whose inputs an agent has changed.
	Common, Repository, Own layer.Store

	// Run runs a step's command in a new container. It may fail with a *container.SetupError.
	// It returns the step's own setbacks at the gate.
	Run func(ctx context.Context, command []string, at Site) (netgate.Setbacks, error)
	// Say gets the progress, and Log is a command that shows a step's output, or "".
	Say progress.Printer
	Log string
}

// Site is where a step runs.
type Site struct {
	// Dir holds Work and Home, which take what the step writes.
	Dir, Work, Home string
	Beneath         Stack
}

// For returns the layers for tree, and runs the steps that it has none for.
func (in *Installer) For(ctx context.Context, tree string) (stack Stack, err error) {
	if len(in.Steps) == 0 {
		return nil, nil
	}
	all, err := in.Git.Select(ctx, tree, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	linked, err := all.ReadLinks(ctx)
	if err != nil {
		return nil, err
	}
	changed, err := in.changedByAgents(ctx, tree)
	if err != nil {
		return nil, err
	}
	for i, step := range in.Steps {
		isInput := lane.MatchInputs(in.Steps[:i+1])
		j := job{Installer: in, step: step, inputs: linked.Reading(isInput), beneath: stack}
		j.changed = slices.DeleteFunc(slices.Clone(changed), func(file string) bool { return !isInput(file) && !j.inputs.IsLinkedTo(file) })
		j.common = !slices.ContainsFunc(in.Steps[:i+1], func(s lane.InstallStep) bool { return len(s.Inputs) > 0 })
		made, err := j.ensure(ctx)
		if err != nil {
			return nil, err
		}
		stack = append(stack, made)
	}
	return stack, nil
}

// changedByAgents lists the paths that this lane has changed in tree, and those that the lanes before it have.
func (in *Installer) changedByAgents(ctx context.Context, tree string) (changed []string, err error) {
	if tree != in.Git.Base {
		if changed, err = in.Git.ChangedPaths(ctx, in.Git.Base, tree); err != nil {
			return nil, err
		}
	}
	if in.AskedBase == in.Git.Base {
		return changed, nil
	}
	earlier, err := in.Git.ChangedPaths(ctx, in.AskedBase, in.Git.Base)
	return append(changed, earlier...), err
}

// Open returns the layers with those names, or nil if one of them is gone.
func (in *Installer) Open(names []string) (stack Stack) {
	for i, name := range names {
		for _, store := range []layer.Store{in.Own, in.Repository, in.Common} {
			if found, exists := store.Open(name); exists {
				stack = append(stack, found)
				break
			}
		}
		if len(stack) == i {
			return nil
		}
	}
	return stack
}

// HasOwn reports whether one of the layers is for inputs that an agent has changed.
func (in *Installer) HasOwn(stack Stack) bool {
	return slices.ContainsFunc(stack, func(l layer.Layer) bool { return filepath.Dir(l.Path) == in.Own.Dir })
}

// DropUnusedOwn removes the lane's own layers that nothing holds, which were for inputs that it no longer has.
func (in *Installer) DropUnusedOwn() (err error) {
	for _, own := range in.Own.List() {
		_, removeErr := in.Own.Remove(own)
		err = errors.Join(err, removeErr)
	}
	if err != nil {
		return fmt.Errorf("remove an outdated install: %w", err)
	}
	return nil
}
