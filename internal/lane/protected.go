package lane

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Protected lists the files and directories that take effect without anyone
// choosing to run them, so that a lane owns them only by an entry that names
// them. Each is a path from the repository's root, or with **/ a name at any depth.
// Letter case does not count, as it does not on the file systems of macOS and Windows;
// but below the root a name in capitals must match as it is, since docs/agents.md is an ordinary page.
type Protected []string

// DefaultProtected is what every repository has protected.
var DefaultProtected = Protected{
	"**/.laneward",
	// CI
	".github/workflows", ".github/actions", ".gitlab-ci.yml", ".gitlab/ci", ".forgejo/workflows", ".gitea/workflows",
	".circleci", ".buildkite", ".travis.yml", ".drone.yml", ".woodpecker*", ".cirrus.yml", ".appveyor.yml", "appveyor.yml",
	".azure-pipelines*", "azure-pipelines.y*ml", "bitbucket-pipelines.yml", "cloudbuild.y*ml", "**/Jenkinsfile",
	// Editors
	"**/.vscode", "**/*.code-workspace", "**/.idea", "**/.zed", "**/.helix", "**/.devcontainer", "**/.devcontainer.json",
	"**/.exrc", "**/.vimrc", "**/.lvimrc", "**/.nvimrc", "**/.nvim.lua", "**/.lazy.lua", "**/.dir-locals.el", ".gitpod.yml",
	// Shells
	"**/.envrc", "**/.envrc.*", "**/.autoenv*", "**/.rvmrc", "**/mise.toml", "**/mise.*.toml", "**/.mise*", "**/.config/mise*",
	// The managers of git hooks
	".husky", ".githooks", ".pre-commit-config.y*ml", "lefthook*.*", ".lefthook*", "**/.lintstagedrc*", "**/lint-staged.config.*",
	// Agents
	"**/.claude", "**/CLAUDE.md", "**/CLAUDE.local.md", "**/.mcp.json", "**/.codex", "**/.agents", "**/AGENTS.md", "**/AGENTS.override.md",
	"**/.gemini", "**/GEMINI.md", "**/.cursor", "**/.cursorrules", "**/.windsurf", "**/.windsurfrules", "**/.clinerules",
	"**/.opencode", "**/opencode.json*", "**/.aider.conf.yml", "**/.continue", "**/.roo", "**/.kiro",
	".github/copilot-instructions.md", ".github/instructions", ".github/hooks",
}

// Owns reports whether a lane with those owned paths may change file.
func (p Protected) Owns(owned Owned, file string) bool {
	if !owned.Owns(file) {
		return false
	}
	elements := strings.Split(file, "/")
	for _, protected := range p {
		names := namesFor(protected, elements)
		if names == nil {
			continue
		}
		named := slices.ContainsFunc(owned, func(entry string) bool {
			spelledOut := slices.ContainsFunc(strings.Split(entry, "/"), func(name string) bool { return slices.Contains(names, name) })
			return spelledOut && Owned{entry}.Owns(file)
		})
		if !named {
			return false
		}
	}
	return true
}

// namesFor returns the names, one of which an entry must spell out to own the file
// that has those path elements. It returns nil if protected does not cover the file.
func namesFor(protected string, elements []string) []string {
	rest, anywhere := strings.CutPrefix(protected, "**/")
	wanted := strings.Split(rest, "/")
	for start := range elements {
		// A file that stops short of wanted may be a link in place of its directory.
		found := elements[start:min(start+len(wanted), len(elements))]
		ordinary := start > 0 && rest != strings.ToLower(rest) && found[0] != rest
		if !ordinary && slices.EqualFunc(wanted[:len(found)], found, matchesName) {
			// ".github" names its workflows, where "config" does not name all that is in it.
			dotted := slices.DeleteFunc(slices.Clone(found), func(name string) bool { return !strings.HasPrefix(name, ".") })
			return append(dotted, found[len(found)-1])
		}
		if !anywhere {
			break
		}
	}
	return nil
}

func matchesName(pattern, name string) bool {
	if !isGlob(pattern) {
		return strings.EqualFold(pattern, name)
	}
	return doublestar.MatchUnvalidated(literals.Replace(strings.ToLower(pattern)), strings.ToLower(name))
}

// Through returns p and whatever its symbolic links lead to in the repository,
// since editing that is the same as editing them. links maps paths to their targets.
func (p Protected) Through(links map[string]string) Protected {
	p, links = slices.Clone(p), maps.Clone(links)
	for more := true; more; {
		more = false
		for _, link := range slices.Sorted(maps.Keys(links)) {
			if p.Owns(Owned{"."}, link) {
				continue
			}
			target := path.Join(path.Dir(link), links[link])
			if first, _, _ := strings.Cut(target, "/"); !path.IsAbs(links[link]) && first != ".." && first != "." {
				p, more = append(p, target), true
			}
			delete(links, link)
		}
	}
	return p
}
