package compose

import (
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A jobService is a service of a workflow. It is written as its image alone, or as a mapping.
type jobService struct {
	Image   string
	Env     variables
	Ports   []portDefinition
	Command *command
	Options command // further arguments of docker create
}

func (j *jobService) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&j.Image)
	}
	type fields jobService
	return node.Decode((*fields)(j))
}

func (j jobService) service(name string, e *evaluator) (Service, error) {
	e.unset = nil
	options, err := j.Options.split(e.expand)
	if err != nil {
		return Service{}, err
	}
	env := envOptions(options)
	maps.Copy(env, e.env(j.Env))
	s, err := newService(name, definition{Image: j.Image, Ports: j.Ports, Command: j.Command}, env, e.expand)
	s.Unset = distinct(e.unset)
	return s, err
}

// envOptions returns the variables that -e and --env set.
func envOptions(options []string) map[string]string {
	env := map[string]string{}
	for i, word := range options {
		entry, isEnv := strings.CutPrefix(word, "--env=")
		if i > 0 && (options[i-1] == "-e" || options[i-1] == "--env") {
			isEnv = true
		}
		if name, value, hasValue := strings.Cut(entry, "="); isEnv && hasValue {
			env[name] = value
		}
	}
	return env
}
