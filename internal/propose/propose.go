// Package propose works out the settings that `laneward init` writes. Call For to get a
// Proposal from a repository's files and this host's toolchains, and then its Write
// method. The package never runs a program that the repository names.
package propose

import (
	"context"
	"fmt"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/worktree"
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

// Project is the content of .laneward/project.json.
type Project struct {
	Version        int      `json:"version"`
	AllowedDomains []string `json:"allowed_domains"`
	Image          struct {
		Base     string   `json:"base,omitempty"`
		Packages []string `json:"packages,omitempty"`
	} `json:"image,omitzero"`
	Env struct {
		Set map[string]string `json:"set"`
	} `json:"env,omitzero"`
	Setup    [][]string `json:"setup"`
	Database struct {
		Migrate []string `json:"migrate"`
	} `json:"database,omitzero"`
	Checks struct {
		Lane []language.Check `json:"lane"`
	} `json:"checks"`
}

// Host is the machine that the settings are for.
type Host struct {
	Toolchains toolchain.Host
	// HasImage reports whether an image is on this host, or can be pulled.
	HasImage func(ctx context.Context, name string) bool
	// Image, if set, is the base image of a project file that is going to be kept.
	Image string
}

// For proposes settings for repo. It writes nothing.
func For(ctx context.Context, repo *worktree.Repo, host Host) (*Proposal, error) {
	roots, err := source.Roots(ctx, repo)
	if err != nil {
		return nil, err
	}
	stacks, err := findStacks(roots)
	if err != nil {
		return nil, err
	}
	p := newProposal()
	for _, s := range stacks {
		hasTools := p.provideToolchain(ctx, s, host)
		p.addProjects(s, len(stacks) > 1)
		p.addFound(s, hasTools)
	}
	p.dropPackagesOfImage()
	p.ignoreGenerated(stacks)
	if len(stacks) == 0 {
		p.problem(`found no project of a kind that init knows, so any work would pass; fill in "setup" and "checks"`)
	}
	return p, ctx.Err()
}

// newProposal returns a proposal whose lists are empty and not nil, so that JSON shows them as [].
func newProposal() *Proposal {
	p := &Proposal{Found: []Found{}, Mounts: []string{}, Env: []string{}, Notes: []string{}, Problems: []string{}}
	p.Project = Project{Version: 1, AllowedDomains: []string{}, Setup: [][]string{}}
	p.Project.Checks.Lane = []language.Check{}
	return p
}

// addFound lists the projects of s.
func (p *Proposal) addFound(s *stack, hasTools bool) {
	for _, project := range s.projects {
		if !project.dir.Committed() {
			p.problem("commit %s and what goes with it: a lane starts from HEAD", project.manifest)
		}
		ready := hasTools && project.dir.Committed() && len(project.recipe.Problems) == 0
		p.Found = append(p.Found, Found{s.language.Name, project.manifest, ready})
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
