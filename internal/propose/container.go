package propose

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/compose"
	"github.com/laneward/laneward/internal/propose/devcontainer"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/plain"
)

// A container is the project's development container. The methods of a nil one do nothing.
type container struct {
	root   source.Dir
	config *devcontainer.Config
	// stack is its compose files' other services. It has no Files if there are none.
	stack compose.Stack
}

// readContainer returns nil if the project has no devcontainer.json that can be read.
func (p *Proposal) readContainer(root source.Dir) *container {
	files := devcontainer.Find(root)
	if len(files) == 0 {
		return nil
	}
	config, err := devcontainer.Read(root, files[0], layout.Worktree)
	if err != nil {
		p.note("left out %v", err)
		return nil
	}
	c := &container{root: root, config: config}
	if len(config.ComposeFiles) > 0 {
		if err := c.readCompose(); err != nil {
			p.note("left out %v", err)
		}
	}
	if left := slices.Concat(config.LeftOut, config.Unresolved); len(left) > 0 {
		p.note("%s: lanes take nothing from this host, so init left out %s", config.File, plain.Some(left))
	}
	return c
}

// readCompose takes the container's image and variables from its service in the compose files.
func (c *container) readCompose() (err error) {
	config := c.config
	if c.stack, err = compose.Read(c.root, config.ComposeFiles[0], config.ComposeFiles[1:]...); err != nil {
		return err
	}
	own := c.stack.Service(config.Service)
	if own == nil {
		return nil
	}
	config.Image = own.Image
	if own.Build != nil && own.Build.Dockerfile != "" {
		config.Build = new(devcontainer.Build(*own.Build))
	}
	config.Env = merged(own.Env, config.Env)
	c.stack.Services = slices.DeleteFunc(c.stack.Services, func(s compose.Service) bool { return s.Name == config.Service })
	return nil
}

// stacks returns the stack of the services that run beside c, if there is one.
func (c *container) stacks() []compose.Stack {
	if c == nil || len(c.stack.Services) == 0 {
		return nil
	}
	return []compose.Stack{c.stack}
}

var (
	// onlyFrom matches a Dockerfile that does nothing but name an image, once its comments are gone.
	onlyFrom          = lazyregexp.New(`(?i)^\s*FROM\s+([^\s$]+)\s*$`)
	dockerfileComment = lazyregexp.New(`(?m)^\s*#.*$`)
	copiesFiles       = lazyregexp.New(`(?im)^\s*(COPY|ADD)\s+(?:--(?:chown|chmod|link)\S*\s+)*[^-\s<]`)
	// tagVersion matches the toolchain's version at the end of a tag, as in 22, 1-22-bookworm and 3.12-slim.
	tagVersion = lazyregexp.New(`:(?:(?:\d|dev)-)?(\d\d+|\d\.\d+)(?:\.\d+)*(?:-[a-z][\w.]*)*$`)
)

// useImage makes the container's image or build that of the lanes, where it can be.
func (p *Proposal) useImage(ctx context.Context, c *container, groups []*group, host Host) {
	if c == nil {
		return
	}
	file, image, build := c.config.File, c.config.Image, c.config.Build
	if build != nil {
		text := dockerfileComment.ReplaceAllString(c.root.Text(build.Dockerfile), "")
		from := onlyFrom.FindStringSubmatch(text)
		if from == nil {
			p.useBuild(build, text)
			return
		}
		image = from[1]
	}
	stale := slices.IndexFunc(groups, func(g *group) bool { return g.excludes(image) })
	switch {
	case image == "":
	case stale >= 0:
		p.note("left out the image %s of %s: the project asks for another %s", image, file, groups[stale].language.Name)
	case !host.HasImage(ctx, image):
		p.note("left out the image %s of %s: it cannot be pulled here", image, file)
	default:
		p.Project.Image.Base = image
		p.note("lanes run in the image of %s, which the first one pulls", file)
	}
}

// useBuild proposes a Dockerfile. Until the person trusts it, lanes do without.
func (p *Proposal) useBuild(build *devcontainer.Build, text string) {
	switch {
	case strings.TrimSpace(text) == "":
		p.note("left out %s, which is not committed", build.Dockerfile)
	case build.Context != path.Dir(build.Dockerfile) && copiesFiles.MatchString(text):
		p.note("left out %s: it copies from %s, and a lane's image is built only from the files beside it", build.Dockerfile, build.Context)
	default:
		image := &p.Project.Image
		image.Containerfile, image.Target, image.Args = build.Dockerfile, build.Target, build.Args
		p.note("%s is built outside the gate, so lanes do without it until you have read it and run: laneward trust", build.Dockerfile)
	}
}

// isIn reports whether an image is named after the language of g, as node:22 and devcontainers/typescript-node are.
func (g *group) isIn(image string) bool {
	kind := g.language.Toolchain
	words := strings.Split(productOf(image), "-")
	return kind != nil && (slices.Contains(words, strings.ToLower(kind.Name)) || slices.Contains(words, kind.Image))
}

// excludes reports whether the tag of image names a version of the language that a project in g does not accept.
func (g *group) excludes(image string) bool {
	tag := tagVersion.FindStringSubmatch(image)
	if tag == nil || !g.isIn(image) {
		return false
	}
	newestWithTag := tag[1] + ".999"
	return slices.ContainsFunc(g.ranges(), func(r version.Range) bool { return !r.Allows(newestWithTag) })
}

// pinFeatures narrows each group to the version that a feature of c installs, if its projects accept that.
// It returns the features that stand for no language of the repository.
func (c *container) pinFeatures(groups []*group) (others []string) {
	if c == nil {
		return nil
	}
	for _, feature := range c.config.Features {
		i := slices.IndexFunc(groups, func(g *group) bool { return g.isIn(feature.Name) })
		if i < 0 {
			others = append(others, feature.Name)
			continue
		}
		g := groups[i]
		pin := version.Truncate(feature.Version, g.language.Toolchain.TagParts)
		if pin != "" && !g.excludes(feature.Name+":"+pin) {
			first := &g.projects[0].recipe
			first.Versions = first.Versions.And(version.Range(pin))
		}
	}
	return others
}
