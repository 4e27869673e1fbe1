package ownership

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Protected lists the files and directories that take effect without anyone choosing
// to run them, such as CI workflows and editor settings. A lane may change one only
// if an owned path spells out its name: "." does not own .envrc, and ".envrc" does.
//
// Each entry is a path from the repository's root, or "**/" and a name at any depth.
// Letter case is ignored, as the file systems of macOS and Windows ignore it. The
// exception is a name with capitals below the root, which must match exactly:
// docs/AGENTS.md is protected, and docs/agents.md is an ordinary page.
type Protected []string

// DefaultProtected is protected in every repository.
var DefaultProtected = Protected{
	"**/.laneward", ".worktreeinclude",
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
		names := unlockingNames(protected, elements)
		if names != nil && !ownsByName(owned, file, names) {
			return false
		}
	}
	return true
}

// ownsByName reports whether some entry both owns file and has one of names among its path elements.
func ownsByName(owned Owned, file string, names []string) bool {
	isName := func(element string) bool { return slices.Contains(names, element) }
	return slices.ContainsFunc(owned, func(entry string) bool {
		return slices.ContainsFunc(strings.Split(entry, "/"), isName) && Owned{entry}.Owns(file)
	})
}

// unlockingNames returns nil if protected does not cover the file with those path
// elements. Otherwise an owned path must spell out one of the names returned.
func unlockingNames(protected string, elements []string) []string {
	pattern, atAnyDepth := strings.CutPrefix(protected, "**/")
	wanted := strings.Split(pattern, "/")
	hasCapitals := pattern != strings.ToLower(pattern)
	for start := range elements {
		// A file that matches only the start of wanted counts too: .github could be a link to other workflows.
		found := elements[start:min(start+len(wanted), len(elements))]
		wrongCase := hasCapitals && start > 0 && found[0] != pattern
		if !wrongCase && slices.EqualFunc(wanted[:len(found)], found, matchesName) {
			// The last name unlocks it, and so does a dot directory on the way. Someone who owns
			// ".github" means its workflows too; someone who owns "config" may not know all that is in it.
			dotted := slices.DeleteFunc(slices.Clone(found), func(name string) bool { return !strings.HasPrefix(name, ".") })
			return append(dotted, found[len(found)-1])
		}
		if !atAnyDepth {
			break
		}
	}
	return nil
}

// matchesName matches one path element, ignoring letter case.
func matchesName(pattern, name string) bool {
	if !isGlob(pattern) {
		return strings.EqualFold(pattern, name)
	}
	return doublestar.MatchUnvalidated(escapeLiterals.Replace(strings.ToLower(pattern)), strings.ToLower(name))
}

// Through returns p with the targets of the protected symbolic links added, because
// an edit to a target is an edit to its link. links maps the path of each link in
// the repository to its target. Chains of links are followed.
func (p Protected) Through(links map[string]string) Protected {
	all := slices.Clone(p)
	unfollowed := maps.Clone(links)
	for grew := true; grew; {
		grew = false
		for _, link := range slices.Sorted(maps.Keys(unfollowed)) {
			if !all.covers(link) {
				continue
			}
			delete(unfollowed, link)
			if target, inside := resolveLink(link, links[link]); inside {
				all = append(all, target)
				grew = true
			}
		}
	}
	return all
}

// covers reports whether file is protected.
func (p Protected) covers(file string) bool { return !p.Owns(Owned{"."}, file) }

// resolveLink returns a link's target as a path from the repository's root, and whether it lies beneath that root.
func resolveLink(link, target string) (resolved string, inside bool) {
	resolved = path.Join(path.Dir(link), target)
	first, _, _ := strings.Cut(resolved, "/")
	return resolved, !path.IsAbs(target) && first != ".." && first != "."
}
