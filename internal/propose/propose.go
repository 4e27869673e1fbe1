// Package propose works out the settings that `laneward init` writes. Call For to get a
// Proposal from a repository's files and this host's toolchains, and then its Write
// method. The package never runs a program that the repository names.
package propose

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Proposal is what `laneward init` shows and writes.
type Proposal struct {
	Found   []Found `json:"found"`
	Project Project `json:"project"`
	// Mounts and Env give access to the host, so they go in the person's own settings file.
	Mounts []string `json:"mounts"`
	Env    []string `json:"env"`
	// Notes say what the person should know.
	Notes []string `json:"notes"`
	// Problems say why a lane will fail, or will pass broken work, and what is missing.
	Problems []string `json:"problems"`
}

// Found is a project that For recognised in the repository.
type Found struct {
	Language string `json:"language"`
	Manifest string `json:"manifest"`
	// Ready is false if one of the proposal's problems concerns this project.
	Ready bool `json:"ready"`
}

// Host is the machine that the settings are for.
type Host struct {
	Toolchains toolchain.Host
	// HasImage reports whether an image is on this host, or can be pulled.
	HasImage func(ctx context.Context, name string) bool
	// MountsOnly says that the project file is going to be kept. Image is then its base image, if it has one.
	MountsOnly bool
	Image      string
}

// For proposes settings for repo. It writes nothing.
func For(ctx context.Context, repo *gitrepo.Repo, host Host) (*Proposal, error) {
	roots, err := source.Roots(ctx, repo)
	if err != nil {
		return nil, err
	}
	p, root := newProposal(), roots[0]
	unknown := findUnknown(root)
	groups, err := p.chooseGroups(roots, len(unknown) > 0)
	if err != nil {
		return nil, err
	}

	dev := p.readContainer(root)
	if features := dev.pinFeatures(groups); len(features) > 0 {
		p.note("lanes do not get the devcontainer's features %s; image.packages can add what you need of them", plain.Some(features))
	}
	if !host.MountsOnly {
		p.useImage(ctx, dev, groups, host)
		p.addServers(ctx, root, withoutOwnImage(p.testServers(root, dev), filepath.Base(repo.Root)), groups, host)
	}
	if err := p.checkSubmodules(ctx, repo, root); err != nil {
		return nil, err
	}
	concernsAll := len(p.Problems) > 0
	for _, g := range groups {
		hasTools := p.provideToolchain(ctx, g, host)
		p.addProjects(g, len(groups) > 1)
		p.addFound(g, hasTools && !concernsAll)
	}
	p.addPreparation(projectsOf(groups))
	if dev != nil {
		p.setEnv(dev.config.Env)
		p.addCreateCommands(dev)
	}
	p.dropPackagesOfImage()
	p.ignoreGenerated(groups)
	p.dropWhatDoesNotLoad(repo.Root)
	for _, found := range unknown {
		p.Found = append(p.Found, found)
		p.problem(`init does not know %s, so no check covers %s; add its tools to "image", and fill in "setup" and "checks"`, found.Language, found.Manifest)
	}
	if len(p.Found) == 0 {
		p.problem(`found no project of a kind that init knows, so any work would pass; fill in "setup" and "checks"`)
	}
	return p, ctx.Err()
}

// checkSubmodules adds a problem for each submodule that a lane would not get.
func (p *Proposal) checkSubmodules(ctx context.Context, repo *gitrepo.Repo, root source.Dir) error {
	if !root.Committed() {
		return nil
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	missing, err := repo.MissingSubmodules(ctx, head)
	for _, submodule := range missing {
		p.problem("%s", submodule)
	}
	return err
}

// newProposal returns a proposal whose lists are empty and not nil, so that JSON shows them as [].
func newProposal() *Proposal {
	p := &Proposal{Found: []Found{}, Mounts: []string{}, Env: []string{}, Notes: []string{}, Problems: []string{}}
	p.Project = Project{Version: 1, AllowedDomains: []string{}, Setup: [][]string{}}
	p.Project.Checks.Lane = []language.Check{}
	return p
}

// addFound lists the projects of g.
func (p *Proposal) addFound(g *group, canRun bool) {
	for _, project := range g.projects {
		if !project.dir.Committed() {
			p.problem("commit %s and what goes with it: a lane starts from HEAD", project.manifest)
		}
		ready := canRun && project.dir.Committed() && len(project.recipe.Problems) == 0
		p.Found = append(p.Found, Found{g.language.Name, project.manifest, ready})
	}
}

// note adds a note, unless p has it already.
func (p *Proposal) note(format string, args ...any) {
	p.Notes = lists.AppendNew(p.Notes, fmt.Sprintf(format, args...))
}

// problem adds a problem, unless p has it already.
func (p *Proposal) problem(format string, args ...any) {
	p.Problems = lists.AppendNew(p.Problems, fmt.Sprintf(format, args...))
}
