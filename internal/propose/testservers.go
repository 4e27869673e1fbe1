package propose

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/compose"
	"github.com/laneward/laneward/internal/propose/source"
)

// testServers returns the stacks in which the project states its servers, the likeliest to be
// those of its tests first. Each stack's Env holds the variables that lead the tests to them.
func (p *Proposal) testServers(root source.Dir, dev *container) []compose.Stack {
	files, err := compose.All(root)
	if err != nil {
		p.note("left out the services of %v", err)
	}
	jobs, err := compose.Workflows(root)
	if err != nil {
		p.note("left out the services of %v", err)
	}
	for i, job := range jobs {
		jobs[i].Env = testVariables(job)
	}
	forTests := slices.DeleteFunc(slices.Clone(files), func(s compose.Stack) bool { return !s.ForTests })
	others := slices.DeleteFunc(files, func(s compose.Stack) bool { return s.ForTests })
	return slices.Concat(forTests, dev.stacks(), others, jobs)
}

// testVariables returns the variables of a workflow's job, with those of its steps that run tests.
func testVariables(job compose.Stack) map[string]string {
	variables := merged(job.Env, nil)
	for _, step := range job.Steps {
		if strings.Contains(step.Run, "test") {
			maps.Copy(variables, step.Env)
		}
	}
	return variables
}

// withoutOwnImage takes out of stacks the service that runs a release of the project itself,
// which it knows by the name of the repository. Tests are about the code in the lane.
func withoutOwnImage(stacks []compose.Stack, repository string) []compose.Stack {
	isOwn := func(s compose.Service) bool {
		return s.Server == nil && strings.EqualFold(productOf(s.Image), repository)
	}
	for i := range stacks {
		stacks[i].Services = slices.DeleteFunc(slices.Clone(stacks[i].Services), isOwn)
	}
	return stacks
}

// productOf returns the last part of an image's name, without a tag or digest.
func productOf(image string) string {
	name, _, _ := strings.Cut(path.Base(image), "@")
	name, _, _ = strings.Cut(name, ":")
	return name
}
