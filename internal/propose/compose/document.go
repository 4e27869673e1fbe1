package compose

import (
	"cmp"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A document is a compose file as it is written.
type document struct {
	Include  paths
	Services map[string]definition
}

// A definition is a service as it is written, with its variables not yet filled in.
type definition struct {
	Image         string
	Build         *buildDefinition
	Command       *command
	Environment   variables
	EnvFile       paths `yaml:"env_file"`
	Ports, Expose []portDefinition
	Profiles      []string
	Links         []string
	Hostname      string
	ContainerName string `yaml:"container_name"`
	Networks      networkAliases
	Volumes       []volume
	Extends       extends

	// replaces holds the keys that are tagged !override or !reset, and so are not merged with an earlier file's.
	replaces []string
}

func parseCompose(files Files, name string) (document, error) {
	var doc document
	err := decode(files, name, &doc)
	return doc, err
}

func (d *definition) UnmarshalYAML(node *yaml.Node) error {
	kept := *node
	if node.Kind == yaml.MappingNode {
		kept.Content = nil
		for pair := range slices.Chunk(node.Content, 2) {
			key, tag := pair[0].Value, pair[1].Tag
			if tag == "!override" || tag == "!reset" {
				d.replaces = append(d.replaces, key)
			}
			if tag != "!reset" {
				kept.Content = append(kept.Content, pair...)
			}
		}
	}
	type fields definition // without this method
	return kept.Decode((*fields)(d))
}

// over returns base with d laid over it, as Compose merges: single values
// replace, mappings are merged by key, and lists are joined.
func (d definition) over(base definition) definition {
	for _, key := range d.replaces {
		base.clear(key)
	}
	return definition{
		Image:         cmp.Or(d.Image, base.Image),
		Build:         d.Build.over(base.Build),
		Command:       cmp.Or(d.Command, base.Command),
		Environment:   merged(base.Environment, d.Environment),
		EnvFile:       slices.Concat(base.EnvFile, d.EnvFile),
		Ports:         slices.Concat(base.Ports, d.Ports),
		Expose:        slices.Concat(base.Expose, d.Expose),
		Profiles:      slices.Concat(base.Profiles, d.Profiles),
		Links:         slices.Concat(base.Links, d.Links),
		Hostname:      cmp.Or(d.Hostname, base.Hostname),
		ContainerName: cmp.Or(d.ContainerName, base.ContainerName),
		Networks:      slices.Concat(base.Networks, d.Networks),
		Volumes:       slices.Concat(base.Volumes, d.Volumes),
		replaces:      d.replaces,
	}
}

func (d *definition) clear(key string) {
	switch key {
	case "image":
		d.Image = ""
	case "build":
		d.Build = nil
	case "command":
		d.Command = nil
	case "environment":
		d.Environment = nil
	case "env_file":
		d.EnvFile = nil
	case "ports":
		d.Ports = nil
	case "profiles":
		d.Profiles = nil
	case "volumes":
		d.Volumes = nil
	}
}

// merged returns a new map with the entries of all. Of those with one key, the last wins.
func merged[M ~map[string]V, V any](all ...M) M {
	result := M{}
	for _, m := range all {
		maps.Copy(result, m)
	}
	return result
}

// A buildDefinition is written as its context alone, or as a mapping.
type buildDefinition struct {
	Context, Dockerfile, Target string
	Inline                      string `yaml:"dockerfile_inline"`
	Args                        variables
}

func (b *buildDefinition) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&b.Context)
	}
	type fields buildDefinition
	return node.Decode((*fields)(b))
}

func (b *buildDefinition) over(base *buildDefinition) *buildDefinition {
	if b == nil || base == nil {
		return cmp.Or(b, base)
	}
	return &buildDefinition{
		Context:    cmp.Or(b.Context, base.Context),
		Dockerfile: cmp.Or(b.Dockerfile, base.Dockerfile),
		Target:     cmp.Or(b.Target, base.Target),
		Inline:     cmp.Or(b.Inline, base.Inline),
		Args:       merged(base.Args, b.Args),
	}
}

// extends is written as a service of the same file, or as a mapping.
type extends struct{ File, Service string }

func (e *extends) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&e.Service)
	}
	type fields extends
	return node.Decode((*fields)(e))
}

// networkAliases are a service's names on all of its networks.
type networkAliases []string

func (a *networkAliases) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return nil // a list has only the networks' own names
	}
	var networks map[string]struct{ Aliases []string }
	err := node.Decode(&networks)
	for _, network := range networks {
		*a = append(*a, network.Aliases...)
	}
	return err
}

// A volume is written as SOURCE:TARGET[:MODE], or as a mapping.
type volume struct {
	short string
	dir   string // what a relative source starts from
}

func (v *volume) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&v.short)
	}
	var long struct{ Source, Target string }
	err := node.Decode(&long)
	v.short = long.Source + ":" + long.Target
	return err
}
