package config

import (
	"slices"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/lane"
)

const (
	exampleInstallStep = `{"command": ["npm", "ci"], "inputs": ["package.json", "package-lock.json", ".npmrc"]}`
	exampleInstall     = `"install": [` + exampleInstallStep + `]`
)

// readInstall puts a layer's steps before those of earlier layers, as readSetup does.
func readInstall(l *loader, n *jsondoc.Node) error {
	if !n.IsList() {
		return n.MustBe("a list of steps").Hint("write it as [%s]", exampleInstallStep)
	}
	var steps []lane.InstallStep
	for _, item := range n.Children {
		step, err := l.readInstallStep(item)
		if err != nil {
			return err
		}
		steps = append(steps, step)
	}
	l.Install = append(steps, l.Install...)
	if len(l.Install) > lane.MaxInstallSteps {
		return n.Errorf("there are %d install steps, and the limit is %d", len(l.Install), lane.MaxInstallSteps).
			Hint(`join some, as in ["sh", "-c", "npm ci && cd web && npm ci"]`)
	}
	return nil
}

func (l *loader) readInstallStep(n *jsondoc.Node) (step lane.InstallStep, err error) {
	if !n.IsObject() {
		return step, n.MustBe("an object that names a command and the files that it reads").
			Hint(`write each step as %s; a command that needs the whole repository goes in "setup"`, exampleInstallStep)
	}
	// This comes first, so that the error for a misspelled key points at that key.
	if err := l.reportUnknownKeys(n, "", []string{"command", "inputs"}); err != nil {
		return step, err
	}
	command, inputs := n.Member("command"), n.Member("inputs")
	if command == nil || inputs == nil {
		return step, n.Errorf(`an install step needs "command" and "inputs", which may be []`).Hint("write each step as %s", exampleInstallStep)
	}
	for _, member := range n.Children {
		// To ignore a key such as "cwd" would install the wrong thing.
		if !slices.Contains([]string{"command", "inputs", "name", "description", "comment"}, member.Name) && !isRemark(member) {
			return step, member.Errorf(`an install step takes only "command" and "inputs"`).
				Hint(`for another directory or a variable, write a command such as ["sh", "-c", "cd web && CI=1 npm ci"]`)
		}
	}
	if step.Command, err = command.Command(); err != nil {
		return step, err
	}
	step.Inputs = []string{}
	err = inputs.AppendStrings(&step.Inputs, lane.ParseInput)
	return step, err
}
