package agent

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// settings are the parts of a preset that can depend on vendor_search.
type settings struct {
	// args make the agent read its prompt from stdin and ask no questions.
	args []string
	// env holds a string for each variable, or an object that it gets as JSON.
	env object
	// write holds a string or an object for each file, by "~/PATH" or by absolute path.
	write object
}

func (s *settings) fields() map[string]reader {
	return map[string]reader{
		"args":  readStrings(&s.args, usesOnly()),
		"env":   readContents(&s.env, checkVariable),
		"write": readContents(&s.write, checkFileToWrite),
	}
}

// readContents returns a reader that lays an object of variables or files over dst. check sees each member that is not null.
func readContents(dst *object, check reader) reader {
	return func(n *jsondoc.Node) error {
		return readMembers(n, func(member *jsondoc.Node) error {
			if isNull(member) {
				delete(*dst, member.Name)
				return nil
			}
			if _, isText := member.Scalar.(string); !isText && !member.IsObject() {
				return member.MustBe("a string, an object or null")
			}
			if err := check(member); err != nil {
				return err
			}
			if err := checkFields(member); err != nil {
				return err
			}
			*dst = merge(*dst, object{member.Name: member.Decode()})
			return nil
		})
	}
}

var variableName = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]*$`)

func checkVariableName(name string) error {
	if !variableName.MatchString(name) {
		return errors.New("is not the name of a variable")
	}
	return nil
}

func checkVariable(n *jsondoc.Node) error {
	if err := checkVariableName(n.Name); err != nil {
		return n.Errorf("%w", err)
	}
	return nil
}

func checkFileToWrite(n *jsondoc.Node) error {
	relative, inHome := strings.CutPrefix(n.Name, "~/")
	inEtc := false
	if !inHome {
		relative, inEtc = strings.CutPrefix(n.Name, "/etc/")
	}
	isPlain := filepath.IsLocal(relative) && path.Clean(relative) == relative && relative != "." && !strings.ContainsAny(relative, ":\n\x00")
	if !inHome && !inEtc || !isPlain {
		return n.Errorf("must be the path of a file beneath ~/ or /etc/")
	}
	return nil
}

// checkFields looks for an unknown {field} in every string within n.
func checkFields(n *jsondoc.Node) error {
	if _, isText := n.Scalar.(string); isText {
		return readString(new(string), usesOnly())(n)
	}
	for _, child := range n.Children {
		if err := checkFields(child); err != nil {
			return err
		}
	}
	return nil
}

// settings returns the preset's settings for a lane, with their fields filled.
func (p *Preset) settings(choices Choices) settings {
	further := p.withoutSearch
	if choices.Search {
		further = p.withSearch
	}
	f := choices.fields()
	write := f.fillObject(merge(p.always.write, further.write))
	if name := mainSystemFile(write); name != "" {
		write = merge(write, object{name: choices.Setup.Settings})
	}
	return settings{
		args:  slices.Concat(f.fillAll(p.always.args), f.fillAll(further.args), choices.Setup.Args),
		env:   f.fillObject(merge(p.always.env, further.env)),
		write: write,
	}
}

// mainSystemFile returns the file that takes a provider's settings: the first in /etc that holds an object. It returns "" if there is none.
func mainSystemFile(write object) string {
	for _, name := range slices.Sorted(maps.Keys(write)) {
		if _, isObject := write[name].(object); isObject && path.IsAbs(name) {
			return name
		}
	}
	return ""
}

// Env returns the agent's default variables, as NAME=VALUE.
func (p *Preset) Env(choices Choices) ([]string, error) {
	values := p.settings(choices).env
	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := fileText("", "", values[name])
		if err != nil {
			return nil, err
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}

// HomeFiles returns the text of the agent's files, by path within HOME. They are written
// anew for each container, so none should be a file in which people keep their settings.
func (p *Preset) HomeFiles(choices Choices) (map[string]string, error) {
	files := map[string]string{}
	for name, content := range p.settings(choices).write {
		relative, inHome := strings.CutPrefix(name, "~/")
		if !inHome {
			continue
		}
		text, err := fileText(name, "", content)
		if err != nil {
			return nil, err
		}
		files[relative] = text
	}
	return files, nil
}

// SystemFiles returns the paths at which the agent gets settings for the whole machine. Laneward's go
// there so that they hold when the person gives the arguments, and the settings in HOME stay the person's.
func (p *Preset) SystemFiles(choices Choices) []string {
	names := slices.Sorted(maps.Keys(p.settings(choices).write))
	return slices.DeleteFunc(names, func(name string) bool { return !path.IsAbs(name) })
}

// SystemSettings returns the text for one of SystemFiles. fromImage is what the image has there, if anything.
func (p *Preset) SystemSettings(choices Choices, name, fromImage string) (string, error) {
	return fileText(name, fromImage, p.settings(choices).write[name])
}
