package propose

import (
	"maps"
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
