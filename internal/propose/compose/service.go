package compose

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// service fills in the variables of one of a stack's definitions.
func (l *loader) service(name, dir string, all map[string]definition) (Service, error) {
	d := all[name]
	in := &interpolator{values: l.dotenv}
	env := map[string]string{}
	for _, file := range d.EnvFile {
		values, err := l.envFile(file)
		if err != nil {
			return Service{}, err
		}
		maps.Copy(env, values)
	}
	maps.Copy(env, d.Environment.expand(in.expand))

	s, err := newService(name, d, env, in.expand)
	if err != nil {
		return Service{}, err
	}
	s.Build = d.Build.resolve(dir, in.expand)
	s.Profiles = distinct(expandAll(d.Profiles, in.expand))
	s.InitScripts = initScripts(d.Volumes, l.dotenv)

	aliases := slices.Concat([]string{d.Hostname, d.ContainerName}, d.Networks, linkAliases(name, all))
	aliases = distinct(expandAll(aliases, in.expand))
	s.Aliases = slices.DeleteFunc(aliases, func(alias string) bool { return alias == name })
	s.Unset = distinct(in.unset)
	return s, in.err
}

// newService makes the part of a service that compose files and workflows share. env is already expanded.
func newService(name string, d definition, env map[string]string, expand func(string) string) (Service, error) {
	image := expand(d.Image)
	s := Service{Name: name, Image: knownImage(image), Env: knownValues(env)}
	var err error
	s.Ports, err = ports(slices.Concat(d.Ports, d.Expose), expand)
	if err != nil {
		return Service{}, err
	}
	var words []string
	if d.Command != nil {
		words, err = d.Command.split(expand)
		if err != nil {
			return Service{}, err
		}
	}
	if isKnown(strings.Join(words, "")) {
		s.Command = words
	}
	s.Server = serverOf(image, s.Env, words)
	return s, nil
}

// knownImage returns as much of an image's name as has a meaning without its unknown parts.
func knownImage(image string) string {
	if isKnown(image) {
		return image
	}
	if repository := repositoryOf(image); isKnown(repository) {
		return repository
	}
	return ""
}

// repositoryOf returns a name such as "host:5000/postgres:16@sha256:…" without its tag and digest.
func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon]
	}
	return image
}

// expand fills in each value. A bare name stands for the variable of that name.
func (v variables) expand(expand func(string) string) map[string]string {
	values := map[string]string{}
	for name, written := range v {
		switch {
		case written != nil:
			values[name] = expand(*written)
		case variableName.FindString(name) == name && name != "":
			values[name] = expand("${" + name + "}")
		}
	}
	return values
}

func (b *buildDefinition) resolve(dir string, expand func(string) string) *Build {
	if b == nil {
		return nil
	}
	context := cmp.Or(b.Context, dir)
	build := &Build{Context: inProject(context, "."), Args: knownValues(b.Args.expand(expand))}
	if b.Inline == "" {
		build.Dockerfile = inProject(context, expand(cmp.Or(b.Dockerfile, "Dockerfile")))
	}
	if target := expand(b.Target); isKnown(target) {
		build.Target = target
	}
	return build
}

// linkAliases returns the names that the links of other services give to one.
func linkAliases(name string, all map[string]definition) []string {
	var aliases []string
	for _, other := range all {
		for _, link := range other.Links {
			if alias, ok := strings.CutPrefix(link, name+":"); ok {
				aliases = append(aliases, alias)
			}
		}
	}
	return aliases
}

func initScripts(volumes []volume, dotenv map[string]string) []string {
	var scripts []string
	in := interpolator{values: dotenv}
	for _, v := range volumes {
		source, target, _ := strings.Cut(in.expand(v.short), ":")
		// A source without a dot or a slash is a named volume.
		if strings.HasPrefix(target, "/docker-entrypoint-initdb.d") && strings.ContainsAny(source, "./") {
			scripts = append(scripts, inProject(v.dir, source))
		}
	}
	return distinct(scripts)
}

// distinct returns the texts that are known and not empty, sorted and each once.
func distinct(texts []string) []string {
	var kept []string
	for _, text := range texts {
		if text != "" && isKnown(text) {
			kept = append(kept, text)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}
