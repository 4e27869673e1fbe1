package propose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lists"
)

// provideToolchain gives a lane the toolchains of the projects in g. It reports false if one is missing.
func (p *Proposal) provideToolchain(ctx context.Context, g *group, host Host) bool {
	var kinds []*toolchain.Kind
	for _, project := range g.projects {
		kinds = lists.AppendNew(kinds, cmp.Or(project.recipe.Toolchain, g.language.Toolchain))
	}
	hasAll := true
	for _, kind := range kinds {
		if kind != nil && !p.provide(ctx, kind, g, host) {
			hasAll = false
		}
	}
	return hasAll
}

// provide decides where a lane gets one toolchain of g. In order of preference, that is
// a mount of the host's, the official image, a mount of another version, or system packages.
// It reports false if there is no way.
func (p *Proposal) provide(ctx context.Context, kind *toolchain.Kind, g *group, host Host) bool {
	if kind.Image != "" && kind.IsImage(host.Image) {
		p.note("%s comes from the image %s, so it needs no mount", kind.Name, host.Image)
		return true
	}
	found, whyNot := host.Toolchains.Find(ctx, kind, g.ranges()...)
	image := kind.Image + ":" + g.imageTag(found.Version)
	if whyNot != nil && !g.canBeBuiltWith(found.Version) {
		if able, err := host.Toolchains.Find(ctx, kind, g.required()...); err == nil {
			found = able
		}
	}
	isUnable := found.Version != "" && !g.canBeBuiltWith(found.Version)
	switch {
	case whyNot == nil:
		p.mount(found)
	case g.isIn(p.Project.Image.Base):
		if !kind.IsImage(p.Project.Image.Base) {
			p.Project.Image.Packages = lists.AppendNew(p.Project.Image.Packages, kind.ToolPackages...)
		}
	case kind.Image != "" && p.Project.Image.Base == "" && !host.MountsOnly && host.HasImage(ctx, image):
		p.Project.Image.Base = image
		p.note("%s comes from the image %s, which the first lane pulls: %v", kind.Name, image, whyNot)
	case len(found.Mounts) > 0 && !isUnable:
		p.mount(found)
		p.note("lanes get another %s than the project names: %v", kind.Name, whyNot)
	case len(kind.Packages) > 0 && !isUnable: // packages are seldom newer than what the host has
		p.Project.Image.Packages = lists.AppendNew(p.Project.Image.Packages, kind.Packages...)
		p.note("%s comes from system packages, in whichever version they have: %v", kind.Name, whyNot)
	default:
		p.problem("lanes have no %s: %v; install it and run init again, or set image.base to an image that has it", kind.Name, whyNot)
		return false
	}
	return true
}

func (p *Proposal) mount(t toolchain.Toolchain) {
	p.Mounts = lists.AppendNew(p.Mounts, t.Mounts...)
	p.Env = lists.AppendNew(p.Env, t.Env...)
	p.Project.Image.Packages = lists.AppendNew(p.Project.Image.Packages, t.Packages...)
}

// required returns the versions of the language that can build each project.
func (g *group) required() (ranges []version.Range) {
	for _, p := range g.projects {
		ranges = append(ranges, p.recipe.Required)
	}
	return ranges
}

func (g *group) canBeBuiltWith(release string) bool {
	return !slices.ContainsFunc(g.required(), func(r version.Range) bool { return !r.Allows(release) })
}

// imageTag returns the tag for the official image of g. A tag that a project pins
// wins. Next is the host's version, if every project accepts it, because the person
// works with that one. Last is the highest minimum version among the projects.
func (g *group) imageTag(onHost string) string {
	wanted := ""
	for _, p := range g.projects {
		if p.recipe.Tag != "" {
			return p.recipe.Tag
		}
		if minimum := p.recipe.Versions.Minimum(); version.IsNewer(minimum, wanted) {
			wanted = minimum
		}
	}
	excludesHost := func(r version.Range) bool { return !r.Allows(onHost) }
	if onHost != "" && !slices.ContainsFunc(g.ranges(), excludesHost) {
		wanted = onHost
	}
	if wanted == "" {
		return g.language.Toolchain.DefaultTag
	}
	return version.Truncate(wanted, g.language.Toolchain.TagParts)
}

// buildTools are packages that the official images of these toolchains all have.
var (
	buildTools     = []string{"gcc", "libc6-dev", "g++", "make", "pkg-config"}
	withBuildTools = []*toolchain.Kind{&toolchain.Node, &toolchain.Python, &toolchain.Go, &toolchain.Rust}
)

// dropPackagesOfImage takes out of the packages what an image that init chose has already.
func (p *Proposal) dropPackagesOfImage() {
	image := &p.Project.Image
	isVariant := strings.Contains(image.Base, "-") // such as node:22-slim
	if !isVariant && slices.ContainsFunc(withBuildTools, func(kind *toolchain.Kind) bool { return kind.IsImage(image.Base) }) {
		image.Packages = slices.DeleteFunc(image.Packages, func(name string) bool { return slices.Contains(buildTools, name) })
	}
}
