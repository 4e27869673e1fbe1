package agent

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent/agentfiles"
	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// newPreset returns the preset that an empty object describes.
func newPreset(name string) *Preset {
	return &Preset{Name: name, Program: Program{Name: name}, HostSettings: HostSettings{Format: EnvFormat}, tierArgs: map[string][]string{}}
}

// read lays the JSON object n over p. An object changes only the members that it gives, and any other value is replaced.
func (p *Preset) read(n *jsondoc.Node) error {
	fields := p.always.fields()
	fields["with_search"] = func(n *jsondoc.Node) error { return readFields(n, p.withSearch.fields()) }
	fields["without_search"] = func(n *jsondoc.Node) error { return readFields(n, p.withoutSearch.fields()) }
	fields["program"] = p.Program.read
	fields["resume"] = readArgsWith("session", &p.resumeArgs)
	fields["model"] = readArgsWith("model", &p.modelArgs)
	fields["tiers"] = p.readTiers
	fields["providers"] = p.readProviders
	fields["host_settings"] = p.HostSettings.read
	fields["steering"] = readStrings(&p.Steering, notEmpty)
	fields["files"] = readStrings(&p.Files, agentfiles.CheckPath)
	fields["kill_at_once"] = readBool(&p.KillAtOnce)
	fields["output"] = readOutputRules(&p.output)
	fields["hide"] = readStrings(&p.hide, notEmpty)
	if err := readFields(n, fields); err != nil {
		return err
	}
	hasSettings := slices.ContainsFunc(p.Providers, func(p Provider) bool { return len(p.Settings)+len(p.Gateway.Settings) > 0 })
	if hasSettings && mainSystemFile(p.always.write) == "" {
		return n.Errorf(`a provider has "settings", but "write" has no file in /etc to take them`)
	}
	return nil
}

// readArgsWith returns a reader of arguments that are there to pass one more field. An empty list says that the agent takes none.
func readArgsWith(field string, dst *[]string) reader {
	return func(n *jsondoc.Node) error {
		if err := readStrings(dst, usesOnly(field))(n); err != nil {
			return err
		}
		if len(*dst) > 0 && !strings.Contains(strings.Join(*dst, " "), "{"+field+"}") {
			return n.Errorf("none of these arguments has {%s}", field).Hint(`write it as ["--%s={%[1]s}"]`, field)
		}
		return nil
	}
}

func (p *Preset) readTiers(n *jsondoc.Node) error {
	read := func(tier *jsondoc.Node) error {
		var args []string
		err := readStrings(&args, usesOnly())(tier)
		p.tierArgs[tier.Name] = args
		return err
	}
	return readFields(n, map[string]reader{"fast": read, "balanced": read, "deep": read})
}

func (p *Preset) readProviders(n *jsondoc.Node) error {
	if err := readTagged(&p.Providers)(n); err != nil {
		return err
	}
	for i, provider := range p.Providers {
		if err := provider.Validate(); err != nil {
			return n.Children[i].Errorf("%w", err)
		}
		if slices.ContainsFunc(p.Providers[:i], func(earlier Provider) bool { return earlier.Name == provider.Name }) {
			return n.Children[i].Errorf("an earlier provider has that name")
		}
	}
	return nil
}

func (p *Program) read(n *jsondoc.Node) error {
	return readFields(n, map[string]reader{
		"name":    readString(&p.Name, checkProgramName),
		"npm":     readString(&p.npmPackage),
		"native":  readString(&p.nativeGlob, checkGlob),
		"node":    readBool(&p.runsOnNode),
		"needs":   readStrings(&p.Needs, checkProgramName),
		"helpers": readStrings(&p.helperFiles, checkHelper),
	})
}

var programName = lazyregexp.New(`^[A-Za-z0-9_][A-Za-z0-9_.+-]*$`)

func checkProgramName(name string) error {
	if !programName.MatchString(name) {
		return errors.New("must be the name of a program on your PATH, with no directory")
	}
	return nil
}

func checkGlob(pattern string) error {
	_, err := path.Match(pattern, "")
	return err
}

// checkHelper keeps a helper within the agent's own directory in the lane, whose bin holds the program.
func checkHelper(helper string) error {
	inLane := path.Join("bin", helper)
	if path.IsAbs(helper) || !filepath.IsLocal(inLane) || slices.Contains([]string{".", "bin"}, inLane) || strings.Contains(helper, ":") {
		return errors.New("must name a file or directory beside the program, or beside the program's directory")
	}
	return nil
}
