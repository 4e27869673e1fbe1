package agent

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

//go:embed presets/*.json
var presetFiles embed.FS

// builtIn returns, by name, a function that parses a built-in preset when it is first called.
var builtIn = sync.OnceValue(func() map[string]func() *Preset {
	files, _ := presetFiles.ReadDir("presets") // it is embedded
	presets := map[string]func() *Preset{}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".json")
		presets[name] = sync.OnceValue(func() *Preset { return parseBuiltIn(name) })
	}
	return presets
})

// parseBuiltIn returns a new copy of a built-in preset. The tests parse every one, so it does not panic.
func parseBuiltIn(name string) *Preset {
	path := "presets/" + name + ".json"
	text, _ := presetFiles.ReadFile(path) // without the file, Parse fails
	preset := newPreset(name)
	doc, err := jsondoc.Parse(path, text)
	if err == nil {
		err = preset.read(doc.Root)
	}
	if err != nil {
		panic(fmt.Sprintf("built-in preset: %v", err))
	}
	return preset
}

// A Catalog holds the built-in presets and the person's own. The zero value has the built-in ones.
type Catalog struct {
	own map[string]*Preset
}

var presetName = lazyregexp.New(`^[a-z0-9][a-z0-9_-]{0,39}$`)

// ReadCatalog reads the value of "agents" in the person's config. An entry
// with the name of a built-in preset changes the fields that it gives.
func ReadCatalog(agents *jsondoc.Node) (Catalog, error) {
	if !agents.IsObject() {
		return Catalog{}, agents.MustBe("an object with a key for each agent")
	}
	own := map[string]*Preset{}
	for _, entry := range agents.Children {
		if !presetName.MatchString(entry.Name) {
			return Catalog{}, entry.Errorf("an agent's name is up to 40 lower-case letters, digits, - and _")
		}
		preset := newPreset(entry.Name)
		if builtIn()[entry.Name] != nil {
			preset = parseBuiltIn(entry.Name)
		}
		if err := preset.read(entry); err != nil {
			return Catalog{}, err
		}
		own[entry.Name] = preset
	}
	return Catalog{own: own}, nil
}

// Names lists the presets in the order of the alphabet.
func (c Catalog) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtIn())), maps.Keys(c.own))
	slices.Sort(names)
	return slices.Compact(names)
}

// All returns the presets, in the order of Names.
func (c Catalog) All() []*Preset {
	var all []*Preset
	for _, name := range c.Names() {
		all = append(all, c.Named(name))
	}
	return all
}

// Named returns the preset of that name, in any letter case. It returns
// nil if there is none, as for a lane that runs a plain command.
func (c Catalog) Named(name string) *Preset {
	name = strings.ToLower(name)
	if preset := c.own[name]; preset != nil {
		return preset
	}
	if parse := builtIn()[name]; parse != nil {
		return parse()
	}
	return nil
}

// Lookup is Named, with an error for the person if there is no such preset.
func (c Catalog) Lookup(name string) (*Preset, error) {
	if preset := c.Named(name); preset != nil {
		return preset, nil
	}
	return nil, fault.Input("unknown agent %q", name).
		Hint(`use one of %s; or describe it under "agents" in your config, or give its command after --`, strings.Join(c.Names(), ", "))
}
