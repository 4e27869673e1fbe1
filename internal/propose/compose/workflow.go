package compose

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// A Step is a command of a workflow's job.
type Step struct {
	// Run is the script as it is written, with any ${{ ... }} still in it.
	Run string
	// Env holds the step's own variables, which go over the job's.
	Env map[string]string
}

// A workflow is a file of GitHub Actions as it is written.
type workflow struct {
	Env  variables
	Jobs map[string]job
}

type job struct {
	Env      variables
	Services map[string]jobService
	Strategy strategy
	Steps    []struct {
		Run string
		Env variables
	}
}

// Workflows returns a stack for each job of the project's GitHub workflows that has services.
// A job with a matrix is read as its first combination, and a secret has no value.
// The error covers the files that are broken; the others' stacks are returned with it.
func Workflows(files Files) ([]Stack, error) {
	var stacks []Stack
	var errs []error
	found := slices.Concat(files.Find(".github/workflows/*.yml"), files.Find(".github/workflows/*.yaml"))
	slices.Sort(found)
	for _, name := range found {
		if !strings.Contains(files.Text(name), "services") {
			continue
		}
		some, err := readWorkflow(files, name)
		stacks = append(stacks, some...)
		errs = append(errs, err)
	}
	return stacks, errors.Join(errs...)
}

func readWorkflow(files Files, name string) ([]Stack, error) {
	var w workflow
	if err := decode(files, name, &w); err != nil {
		return nil, err
	}
	var stacks []Stack
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		stack, err := w.Jobs[id].stack(w.Env)
		if err != nil {
			return nil, fault.Input("%s: job %s: %w", name, id, err)
		}
		if len(stack.Services) == 0 {
			continue
		}
		stack.Files = []string{name}
		stack.ForTests = forTests.MatchString(name) || forTests.MatchString(id+".")
		stacks = append(stacks, stack)
	}
	return stacks, nil
}

func (j job) stack(workflowEnv variables) (Stack, error) {
	e := &evaluator{values: j.Strategy.firstCombination()}
	env := e.setEnv(workflowEnv)
	maps.Copy(env, e.setEnv(j.Env))
	stack := Stack{Env: knownValues(env)}
	for _, name := range slices.Sorted(maps.Keys(j.Services)) {
		service, err := j.Services[name].service(name, e)
		if err != nil {
			return Stack{}, fault.Input("service %s: %w", name, err)
		}
		// An empty image is how a combination turns a service off.
		if service.Image != "" || len(service.Unset) > 0 {
			stack.Services = append(stack.Services, service)
			e.setPorts(service)
		}
	}
	for _, step := range j.Steps {
		if step.Run != "" {
			stack.Steps = append(stack.Steps, Step{Run: step.Run, Env: knownValues(e.env(step.Env))})
		}
	}
	return stack, nil
}
