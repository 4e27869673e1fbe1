// Package devcontainer reads a project's devcontainer.json. Call Find, and then Read.
//
// It reports what the file says and decides nothing. What the file would do on the host
// or take from it is never returned, only named: see Config.LeftOut and Config.Unresolved.
package devcontainer

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Files are a project's committed files, by their paths from its root.
type Files interface {
	Has(name string) bool
	// Text returns a file's content without a byte order mark, or "" if there is no such file.
	Text(name string) string
	// Find returns the names that match a pattern of path.Match.
	Find(pattern string) []string
}

// A Config is what one devcontainer.json says. Its paths are from the project's root.
type Config struct {
	File string

	// The container comes from Image, from Build, or from the Service of the ComposeFiles.
	Image        string
	Build        *Build
	ComposeFiles []string
	Service      string

	// Env is containerEnv with remoteEnv over it. In PATH, the element $PATH stands for the image's own.
	Env map[string]string
	// Commands prepare a new container, in this order.
	Commands []Command
	Features []Feature

	// LeftOut names the keys that the file uses and that are never read, such as "mounts".
	LeftOut []string
	// Unresolved names the values that were dropped because only a host or a
	// running container knows them, such as "remoteEnv.TOKEN".
	Unresolved []string
}

// A Build makes the container's image.
type Build struct {
	Dockerfile, Context, Target string
	Args                        map[string]string
}

// Find returns the project's configurations. The first is the one that an editor would offer first.
func Find(files Files) []string {
	var found []string
	for _, pattern := range []string{".devcontainer/devcontainer.json", ".devcontainer.json", ".devcontainer/*/devcontainer.json"} {
		found = append(found, slices.Sorted(slices.Values(files.Find(pattern)))...)
	}
	return found
}

// Read reads one configuration. workspace is the value for ${containerWorkspaceFolder};
// if it is empty, values that need it are unresolved.
func Read(files Files, name, workspace string) (*Config, error) {
	if !files.Has(name) {
		return nil, fault.Input("%s does not exist", name)
	}
	doc, err := parse(name, files.Text(name))
	if err != nil {
		return nil, err
	}
	r := &reader{file: name, workspace: workspace, env: map[string]string{}}
	r.readEnv("containerEnv", doc.ContainerEnv)
	r.readEnv("remoteEnv", doc.RemoteEnv)
	c := &Config{
		File:     name,
		Image:    r.value("image", doc.Image),
		Service:  doc.Service,
		Env:      r.env,
		Features: features(doc.Features),
		LeftOut:  doc.leftOut(),
	}
	c.Build, err = r.build(doc)
	if err != nil {
		return nil, err
	}
	for _, written := range doc.DockerComposeFile {
		file, err := r.path("dockerComposeFile", written)
		if err != nil {
			return nil, err
		}
		c.ComposeFiles = append(c.ComposeFiles, file)
	}
	c.Commands, err = r.commands(doc)
	if err != nil {
		return nil, err
	}
	c.Unresolved = r.unresolved
	return c, nil
}

// build returns nil if the file names no Dockerfile.
func (r *reader) build(doc *document) (*Build, error) {
	written := cmp.Or(doc.Build.Dockerfile, doc.DockerFile)
	if written == "" {
		return nil, nil
	}
	dockerfile, err := r.path("build.dockerfile", written)
	if err != nil {
		return nil, err
	}
	context, err := r.path("build.context", cmp.Or(doc.Build.Context, doc.Context, "."))
	if err != nil {
		return nil, err
	}
	b := &Build{Dockerfile: dockerfile, Context: context, Target: r.value("build.target", doc.Build.Target), Args: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(doc.Build.Args)) {
		arg := doc.Build.Args[name]
		if arg == nil {
			continue
		}
		if value, ok := r.resolve("build.args."+name, string(*arg)); ok {
			b.Args[name] = value
		}
	}
	return b, nil
}

// path turns a path as the file has it into one from the project's root.
func (r *reader) path(key, written string) (string, error) {
	dir := path.Dir(r.file)
	rest := strings.ReplaceAll(written, `\`, "/")
	if after, ok := strings.CutPrefix(rest, "${localWorkspaceFolder}"); ok {
		dir, rest = ".", "./"+after
	}
	rest, known := r.expand(rest)
	joined := path.Join(dir, rest)
	if !known || path.IsAbs(rest) || !fs.ValidPath(joined) {
		return "", fault.Input("%s: %s is %q, which is not in the project", r.file, key, written)
	}
	return joined, nil
}
