package config

import (
	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/environ"
)

// Linux refuses to start a program with a variable of 128 KiB, so these keep well below that.
const (
	maxSetVariables = 256
	maxSetValue     = 8 << 10
)

// readEnvSet reads literal variables. A project file needs no trust for them: they take
// nothing from the host, and reach only the containers in which its own commands run.
func readEnvSet(l *loader, n *jsondoc.Node) error {
	if !n.IsObject() {
		return n.MustBe("an object").Hint(`write it as {"NAME": "value"}`)
	}
	if len(n.Children) > maxSetVariables {
		return n.Errorf("has over %d variables", maxSetVariables)
	}
	for _, member := range n.Children {
		entry, err := jsondoc.ParseString(member.NumberAsString(), func(value string) (string, error) {
			return member.Name + "=" + value, l.checkSetVariable(member.Name, value)
		})
		if err != nil {
			return err
		}
		if len(entry) > maxSetValue {
			return member.Errorf("is over %d KiB", maxSetValue>>10)
		}
		l.EnvSet = environ.Merge(l.EnvSet, []string{entry})
		l.noteVariables(entry)
	}
	return nil
}

// checkSetVariable holds the person's own file to the rules of env.pass too, since a value there may be a real secret.
func (l *loader) checkSetVariable(name, value string) error {
	if err := secrets.CheckLiteral(name, value); err != nil || l.inProject {
		return err
	}
	return secrets.CheckEnv(name + "=" + value)
}

// noteVariables adds entries to OwnVariables, unless they are the repository's.
func (l *loader) noteVariables(entries ...string) {
	if !l.inProject {
		l.OwnVariables = append(l.OwnVariables, entries...)
	}
}
