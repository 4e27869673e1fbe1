package compose

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// maxReferences limits how many includes and extends one stack may follow. It also ends a circle of them.
const maxReferences = 200

// A loader gathers the definitions of one stack.
type loader struct {
	files      Files
	dotenv     map[string]string // the committed .env beside the first file
	parsed     map[string]document
	references int
}

// Read reads compose files as one stack, each laid over those before it.
// As in Compose, the paths in all of them start from the first one's directory.
func Read(files Files, first string, overlays ...string) (Stack, error) {
	dir := path.Dir(first)
	l := &loader{files: files, parsed: map[string]document{}}
	var err error
	l.dotenv, err = l.envFile(path.Join(dir, ".env"))
	if err != nil {
		return Stack{}, err
	}
	stack := Stack{Files: append([]string{first}, overlays...)}
	stack.ForTests = slices.ContainsFunc(stack.Files, forTests.MatchString)
	definitions := map[string]definition{}
	for _, name := range stack.Files {
		if err := l.load(name, dir, definitions); err != nil {
			return Stack{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		service, err := l.service(name, dir, definitions)
		if err != nil {
			return Stack{}, fault.Input("%s: service %s: %w", strings.Join(stack.Files, " with "), name, err)
		}
		stack.Services = append(stack.Services, service)
	}
	return stack, nil
}

func (l *loader) parse(name string) (document, error) {
	if doc, ok := l.parsed[name]; ok {
		return doc, nil
	}
	doc, err := parseCompose(l.files, name)
	if err == nil {
		l.parsed[name] = doc
	}
	return doc, err
}

// load lays the services of a file, and of those that it includes, over definitions.
func (l *loader) load(name, dir string, definitions map[string]definition) error {
	doc, err := l.parse(name)
	if err != nil {
		return err
	}
	for _, written := range doc.Include {
		included, err := l.follow(name, written)
		if err != nil {
			return err
		}
		if err := l.load(included, path.Dir(included), definitions); err != nil {
			return err
		}
	}
	for _, service := range slices.Sorted(maps.Keys(doc.Services)) {
		d, err := l.extended(name, dir, service)
		if err != nil {
			return err
		}
		definitions[service] = d.over(definitions[service])
	}
	return nil
}

// extended returns a service of a file, laid over the one that it extends.
func (l *loader) extended(name, dir, service string) (definition, error) {
	doc, err := l.parse(name)
	if err != nil {
		return definition{}, err
	}
	d, ok := doc.Services[service]
	if !ok {
		return definition{}, fault.Input("%s has no service %s to extend", name, service)
	}
	d = l.rooted(d, dir)
	if d.Extends.Service == "" {
		return d, nil
	}
	baseFile, err := l.follow(name, cmp.Or(d.Extends.File, path.Base(name)))
	if err != nil {
		return definition{}, err
	}
	if baseFile != name {
		dir = path.Dir(baseFile)
	}
	base, err := l.extended(baseFile, dir, d.Extends.Service)
	return d.over(base), err
}

// follow returns the file that another includes or extends.
func (l *loader) follow(from, written string) (string, error) {
	l.references++
	if l.references > maxReferences {
		return "", fault.Input("%s: include and extends go in a circle, or number more than %d", from, maxReferences)
	}
	name := l.path(path.Dir(from), written)
	if !isCommitted(l.files, name) {
		return "", fault.Input("%s refers to %q, which is not a committed file of the project", from, written)
	}
	return name, nil
}

// rooted returns d with paths that start from the project's root, so that it can be merged with another directory's.
func (l *loader) rooted(d definition, dir string) definition {
	d.EnvFile = expandAll(d.EnvFile, func(written string) string { return l.path(dir, written) })
	d.Volumes = slices.Clone(d.Volumes)
	for i := range d.Volumes {
		d.Volumes[i].dir = dir
	}
	if d.Build != nil && d.Build.Context != "" {
		build := *d.Build
		build.Context = cmp.Or(l.path(dir, build.Context), unknown)
		d.Build = &build
	}
	return d
}

// path fills in a path's variables, and joins it to dir.
func (l *loader) path(dir, written string) string {
	in := interpolator{values: l.dotenv}
	return inProject(dir, in.expand(written))
}

// inProject joins a path to dir. It returns "" if the result is not in the project.
func inProject(dir, name string) string {
	joined := path.Join(dir, strings.ReplaceAll(name, `\`, "/"))
	elsewhere := path.IsAbs(name) || strings.HasPrefix(name, "~") || strings.Contains(name, ":")
	if elsewhere || !isKnown(joined) || !isKnown(dir) || !isKnown(name) || !fs.ValidPath(joined) {
		return ""
	}
	return joined
}

// envFile returns the variables of a file, or none if it is not committed.
func (l *loader) envFile(name string) (map[string]string, error) {
	values := map[string]string{}
	if !isCommitted(l.files, name) {
		return values, nil
	}
	entries, err := secrets.ParseEnvFile(name, []byte(l.files.Text(name)))
	if err != nil {
		return nil, err
	}
	// A value may refer to the stack's .env, and to the lines above it.
	in := interpolator{values: merged(l.dotenv)}
	for _, entry := range entries {
		value := entry.Value
		if strings.Contains(value, "${") {
			value = in.expand(value)
		}
		values[entry.Name] = value
		in.values[entry.Name] = cmp.Or(l.dotenv[entry.Name], value)
	}
	return values, nil
}
