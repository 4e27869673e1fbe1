// Package propose works out the settings that `laneward init` writes. Call For to get a
// Proposal from a repository's manifests and this host's toolchains, and then its Write
// method. The package never runs a program that the repository names.
package propose

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree"
)

// Proposal is what `laneward init` shows and writes.
type Proposal struct {
	Found   []Found `json:"found"`
	Project Project `json:"project"`
	// Mounts and Env give access to the host, so they go in the person's own settings file.
	Mounts []string `json:"mounts"`
	Env    []string `json:"env"`
	// Notes say what the person has to know or do.
	Notes []string `json:"notes"`
}

// Found is a project that For recognised in the repository.
type Found struct {
	Language string `json:"language"`
	Manifest string `json:"manifest"`
}

// Project is the content of .laneward/project.json.
type Project struct {
	Version        int      `json:"version"`
	AllowedDomains []string `json:"allowed_domains"`
	Image          struct {
		Base string `json:"base"`
	} `json:"image,omitzero"`
	Setup    [][]string `json:"setup"`
	Database struct {
		Migrate []string `json:"migrate"`
	} `json:"database,omitzero"`
	Checks struct {
		Lane []Check `json:"lane"`
	} `json:"checks"`
}

// Check is an entry of checks.lane.
type Check struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
}

// A language describes one kind of project, such as Node.
type language struct {
	name      string
	manifests []string // a directory with one of these files is a project
	preset    string   // the allowlist preset for its package registry
	read      func(dir directory) (recipe, error)
	// findToolchain finds the host's toolchain. Its error says why a lane cannot use that.
	findToolchain func(h Host, ctx context.Context) (toolchain, error)
	// image is the language's official image. defaultTag is its tag when no version is known.
	image, defaultTag string
	// tagParts is how many numbers a tag has: one in node:22, two in python:3.12.
	tagParts int
	// needsLinker is set if mounting the toolchain is not enough, because the default image has no linker.
	needsLinker bool
}

// A lane has only one image. If several languages need their own, the earliest here gets it.
var languages = []language{
	{name: "Node", manifests: []string{"package.json"}, preset: "@npm", read: readNode, findToolchain: Host.node, image: "node", defaultTag: "lts", tagParts: 1},
	{name: "Python", manifests: []string{"pyproject.toml", "requirements.txt", "setup.py"}, preset: "@pip", read: readPython, findToolchain: Host.python, image: "python", defaultTag: "3", tagParts: 2},
	{name: "Go", manifests: []string{"go.mod"}, preset: "@go", read: readGo, findToolchain: Host.golang, image: "golang", defaultTag: "1", tagParts: 2},
	{name: "Rust", manifests: []string{"Cargo.toml"}, preset: "@cargo", read: readRust, findToolchain: Host.rust, image: "rust", defaultTag: "1", tagParts: 2, needsLinker: true},
}

// A recipe is what one project needs. Its commands run in the project's directory.
type recipe struct {
	dir      string
	versions versionRange // the versions of the language that the project accepts
	tag      string       // the tag of the official image, if the project pins one
	domains  []string     // to allow, besides the language's preset
	setup    [][]string
	migrate  []string
	checks   []Check
	// generatedDirs are the directories that the project's tools create in the worktree.
	generatedDirs []string
	notes         []string
}

// A stack is all of a repository's projects in one language, with the host's toolchain for them.
type stack struct {
	language
	recipes   []recipe
	toolchain toolchain
	// unusable, if set, says why the host's toolchain cannot be used.
	unusable error
}

// For proposes settings for repo. It writes nothing.
func For(ctx context.Context, repo *worktree.Repo, host Host) (*Proposal, error) {
	snapshots, err := snapshotsOf(ctx, repo)
	if err != nil {
		return nil, err
	}
	// The lists start empty and not nil, so that JSON shows them as [].
	p := &Proposal{Found: []Found{}, Mounts: []string{}, Env: []string{}, Notes: []string{}}
	p.Project = Project{Version: 1, AllowedDomains: []string{}, Setup: [][]string{}}
	p.Project.Checks.Lane = []Check{}

	var stacks []*stack
	for _, lang := range languages {
		s, err := p.findProjects(lang, snapshots)
		if err != nil {
			return nil, err
		}
		if len(s.recipes) > 0 {
			s.inspectHost(ctx, host)
			stacks = append(stacks, s)
		}
	}
	if len(stacks) == 0 {
		p.note(`found no Go, Node, Python or Rust project; fill in "setup" and "checks", and "image" if the default lacks your tools`)
	}
	var unignored []string
	for _, s := range p.chooseToolchains(stacks, host) {
		p.addCommands(s, len(stacks) > 1)
		unignored = append(unignored, s.generatedDirs()...)
	}
	if len(unignored) > 0 {
		p.Project.Setup = append(p.Project.Setup, ignoreCommand(unignored))
		p.note("add %s to .gitignore, and the last setup command can go", strings.Join(unignored, ", "))
	}
	return p, ctx.Err()
}

// note adds a note, unless p has it already.
func (p *Proposal) note(format string, args ...any) {
	p.Notes = appendNew(p.Notes, fmt.Sprintf(format, args...))
}

// findProjects reads the projects in lang from the first snapshot that has any, and
// lists them in p.Found. Their generatedDirs are only those that git does not ignore.
func (p *Proposal) findProjects(lang language, snapshots []*snapshot) (*stack, error) {
	s := &stack{language: lang}
	for _, snap := range snapshots {
		for _, manifest := range snap.findManifests(lang.manifests) {
			dir := directory{snap, path.Dir(manifest)}
			r, err := lang.read(dir)
			if err != nil {
				return nil, err
			}
			r.dir = dir.path
			r.generatedDirs = slices.DeleteFunc(r.generatedDirs, dir.ignores)
			s.recipes = append(s.recipes, r)
			p.Found = append(p.Found, Found{lang.name, manifest})
			if !snap.committed {
				p.note("commit %s and what goes with it: a lane starts from HEAD", manifest)
			}
		}
		if len(s.recipes) > 0 {
			break
		}
	}
	return s, nil
}

// inspectHost finds the host's toolchain for s, and checks that every project accepts its version.
func (s *stack) inspectHost(ctx context.Context, host Host) {
	s.toolchain, s.unusable = s.findToolchain(host, ctx)
	for _, r := range s.recipes {
		if s.unusable == nil && !r.versions.allows(s.toolchain.version) {
			s.unusable = fmt.Errorf("this host has %s, and the project asks for %s", s.toolchain.version, r.versions)
		}
	}
}

// generatedDirs returns the generatedDirs of all projects, each once.
func (s *stack) generatedDirs() (dirs []string) {
	for _, r := range s.recipes {
		dirs = appendNew(dirs, r.generatedDirs...)
	}
	return dirs
}

// chooseToolchains decides where each stack gets its tools: from a mount of the host's
// toolchain, or from the lane's one image. It returns the stacks that get them.
func (p *Proposal) chooseToolchains(stacks []*stack, host Host) (supported []*stack) {
	// The image goes to the first stack that cannot use the host's toolchain. Every official
	// image has a C compiler, so it also serves a stack that only needs a linker.
	getsImage := slices.IndexFunc(stacks, func(s *stack) bool { return s.unusable != nil })
	if getsImage < 0 {
		getsImage = slices.IndexFunc(stacks, func(s *stack) bool { return s.needsLinker })
	}
	for i, s := range stacks {
		switch {
		case strings.HasPrefix(path.Base(host.Image)+":", s.image+":"):
			p.note("%s comes from the image %s, so it needs no mount", s.name, host.Image)
		case i == getsImage:
			p.useImage(s, host)
		case s.unusable != nil:
			p.note("%s is left out: %v, and a lane has one image; name one that has both, or an image.containerfile", s.name, s.unusable)
			continue
		default:
			p.Mounts = append(p.Mounts, s.toolchain.mounts...)
			p.Env = append(p.Env, s.toolchain.env...)
		}
		supported = append(supported, s)
	}
	return supported
}

// useImage makes the official image of s the lane's image, and notes why.
func (p *Proposal) useImage(s *stack, host Host) {
	p.Project.Image.Base = s.image + ":" + s.imageTag()
	why := "the default image has no linker"
	if s.unusable != nil {
		why = s.unusable.Error()
	}
	p.note("%s comes from the image %s, which the first lane pulls: %s", s.name, p.Project.Image.Base, why)
	for _, mount := range host.Mounted {
		if strings.Contains(mount+"/", ":"+s.mountPoint()+"/") {
			p.note("remove the mount %s from your config: it comes before the image's %s on the PATH", mount, s.name)
		}
	}
}

// imageTag returns the tag for the official image of s. A tag that a project pins
// wins. Next is the host's version, if every project accepts it, because the person
// works with that one. Last is the highest minimum version among the projects.
func (s *stack) imageTag() string {
	version := ""
	hostAccepted := s.toolchain.version != ""
	for _, r := range s.recipes {
		if r.tag != "" {
			return r.tag
		}
		if !r.versions.allows(s.toolchain.version) {
			hostAccepted = false
		}
		if minimum := r.versions.minimum(); isNewer(minimum, version) {
			version = minimum
		}
	}
	if hostAccepted {
		version = s.toolchain.version
	}
	if version == "" {
		return s.defaultTag
	}
	return truncateVersion(version, s.tagParts)
}

// addCommands adds the domains, commands and notes of the projects in s. To keep
// the names of checks unique, it adds the directory, and the language if there are several.
func (p *Proposal) addCommands(s *stack, severalLanguages bool) {
	project := &p.Project
	for _, r := range s.recipes {
		project.AllowedDomains = appendNew(project.AllowedDomains, s.preset)
		project.AllowedDomains = appendNew(project.AllowedDomains, r.domains...)
		for _, argv := range r.setup {
			project.Setup = append(project.Setup, runIn(r.dir, argv))
		}
		if r.migrate != nil && project.Database.Migrate == nil {
			project.Database.Migrate = runIn(r.dir, r.migrate)
		}
		for _, check := range r.checks {
			if severalLanguages {
				check.Name = strings.ToLower(s.name) + "-" + check.Name
			}
			if r.dir != "." {
				check.Name += "-" + r.dir
			}
			project.Checks.Lane = append(project.Checks.Lane, Check{check.Name, runIn(r.dir, check.Command)})
		}
		for _, note := range r.notes {
			p.note("%s", note)
		}
	}
}

// runIn returns a command that runs argv in dir.
func runIn(dir string, argv []string) []string {
	if dir == "." {
		return argv
	}
	return append([]string{"env", "--chdir=" + dir}, argv...)
}

// ignoreCommand returns a setup command that puts a .gitignore with "*" into each
// untracked directory that has one of the names. A lane's verdict honours such a file at
// once, whereas a new line in the repository's .gitignore counts only once it is committed.
func ignoreCommand(names []string) []string {
	pattern := strings.NewReplacer(".", "[.]", "*", "[^/]*").Replace(strings.Join(names, "|"))
	return []string{"sh", "-c", "git ls-files -o --directory --exclude-standard | grep -E '(^|/)(" + pattern + `)/$' | while read -r d; do echo '*' >"$d.gitignore"; done`}
}

// appendNew appends the strings that list does not have yet.
func appendNew(list []string, more ...string) []string {
	for _, s := range more {
		if !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	return list
}
