package propose

import (
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/util/plain"
)

// maxSteps leaves room for install steps that the person adds, here or in their own settings.
const maxSteps = lane.MaxInstallSteps - 4

// addPreparation adds the install steps and setup commands of all projects. Their tools come
// first, and once each, because repositories share the steps before the first that has inputs.
func (p *Proposal) addPreparation(projects []project) {
	settings := &p.Project
	var tools, steps []lane.InstallStep
	var leftOver []string
	for _, project := range projects {
		ownTools, ownSteps := toolSteps(project), installSteps(project)
		newTools := slices.DeleteFunc(slices.Clone(ownTools), func(tool lane.InstallStep) bool {
			return slices.ContainsFunc(tools, func(known lane.InstallStep) bool { return slices.Equal(known.Command, tool.Command) })
		})
		switch {
		case hasContestedTool(project, projects):
			// Setup installs each version just before the project that needs it.
			p.addAsSetup(slices.Concat(ownTools, ownSteps))
		case len(tools)+len(newTools)+len(steps)+len(ownSteps) > maxSteps:
			p.addAsSetup(slices.Concat(newTools, ownSteps))
			leftOver = append(leftOver, project.manifest)
		default:
			tools = append(tools, newTools...)
			steps = append(steps, ownSteps...)
		}
		for _, argv := range project.recipe.Setup {
			settings.Setup = append(settings.Setup, language.RunIn(project.dir.Path(), argv))
		}
	}
	settings.Install = slices.Concat(tools, steps)
	if len(leftOver) > 0 {
		p.note("there can be only %d install steps, so setup installs for %s, in every lane", lane.MaxInstallSteps, plain.Some(leftOver))
	}
}

func (p *Proposal) addAsSetup(steps []lane.InstallStep) {
	for _, step := range steps {
		p.Project.Setup = append(p.Project.Setup, step.Command)
	}
}

func toolSteps(project project) (steps []lane.InstallStep) {
	for _, tool := range project.recipe.Tools {
		steps = append(steps, lane.InstallStep{Command: tool.Command, Inputs: []string{}})
	}
	return steps
}

// installSteps returns the project's steps as they are given from the repository's root.
func installSteps(project project) (steps []lane.InstallStep) {
	for _, step := range project.recipe.Install {
		inputs := []string{}
		for _, input := range step.Inputs {
			inputs = append(inputs, project.dir.PathOf(input))
		}
		steps = append(steps, lane.InstallStep{Command: language.RunIn(project.dir.Path(), step.Command), Inputs: inputs})
	}
	return steps
}

// hasContestedTool reports whether one of all needs another version of one of the tools of a project.
func hasContestedTool(one project, all []project) bool {
	for _, tool := range one.recipe.Tools {
		isRival := func(other language.Tool) bool {
			return other.Name == tool.Name && !slices.Equal(other.Command, tool.Command)
		}
		if slices.ContainsFunc(all, func(other project) bool { return slices.ContainsFunc(other.recipe.Tools, isRival) }) {
			return true
		}
	}
	return false
}
