package devcontainer

import (
	"encoding/json"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// A Command is one step in preparing a container.
type Command struct {
	// Key says where it stands, such as "onCreateCommand" or "postCreateCommand.install".
	Key string
	// Shell is a line for sh. The words of a list are quoted, so that they stay words.
	Shell string
}

// commands returns the create commands in the order in which they run.
// Those of an object, which may run side by side, keep the file's order.
func (r *reader) commands(doc *document) ([]Command, error) {
	var steps []step
	steps = append(steps, stepsOf("onCreateCommand", doc.OnCreateCommand)...)
	steps = append(steps, stepsOf("updateContentCommand", doc.UpdateContentCommand)...)
	steps = append(steps, stepsOf("postCreateCommand", doc.PostCreateCommand)...)

	var commands []Command
	for _, s := range steps {
		line, err := r.shellLine(s)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(line) != "" {
			commands = append(commands, Command{Key: s.key, Shell: line})
		}
	}
	return commands, nil
}

// A step is one command as it is written.
type step struct {
	key   string
	value []byte
}

// stepsOf returns the members of an object, or else the value itself.
func stepsOf(key string, value json.RawMessage) []step {
	syntax, err := hujson.Parse(value)
	if err != nil {
		return nil // the file lacks the key
	}
	object, ok := syntax.Value.(*hujson.Object)
	if !ok {
		return []step{{key, value}}
	}
	var steps []step
	for _, member := range object.Members {
		name := member.Name.Value.(hujson.Literal).String()
		steps = append(steps, step{key + "." + name, member.Value.Pack()})
	}
	return steps
}

// shellLine returns "" for a command that is empty or unresolved.
func (r *reader) shellLine(s step) (string, error) {
	var line string
	if json.Unmarshal(s.value, &line) == nil {
		return r.value(s.key, line), nil
	}
	var written []scalar
	if json.Unmarshal(s.value, &written) != nil {
		return "", fault.Input("%s: %s must be a string or a list of strings", r.file, s.key)
	}
	var words []string
	for _, text := range written {
		word, ok := r.resolve(s.key, string(text))
		if !ok {
			return "", nil
		}
		words = append(words, plain.ShellWord(word))
	}
	return strings.Join(words, " "), nil
}
