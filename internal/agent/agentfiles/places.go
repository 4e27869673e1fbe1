package agentfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
)

// The files and directories that hold logins, besides those that secrets.IsCredentialFile knows.
var (
	loginFiles = strings.Fields(`.credentials.json .claude.json .claude.json.backup oauth_creds.json google_accounts.json
		gemini-credentials.json mcp-oauth-tokens.json mcp-auth.json application_default_credentials.json`)
	loginDirs = strings.Fields(`.password-store .azure .config/gh .config/gcloud .local/share/keyrings`)
)

// examine resolves f.real, and returns what is there. If that must be left out, it says why instead.
func (c *collector) examine(f *file, above []string) (info fs.FileInfo, why string) {
	info, err := os.Lstat(f.real)
	if err != nil {
		return nil, unreadable(err)
	}
	isLink := info.Mode().Type() == fs.ModeSymlink
	if isLink {
		f.real, info, why = followLink(f.real)
	}
	if why != "" {
		return nil, why
	}
	isNamed := f.entry.named && len(above) == 0 && f.importDepth == 0
	switch name := filepath.Base(f.path); {
	case !isNamed && (name == ".git" || name == "node_modules"):
		return nil, "no " + name + " is copied"
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, "it is a FIFO, a socket or a device"
	case slices.ContainsFunc(c.forbidden, func(dir string) bool { return mounts.Within(f.real, dir) }):
		return nil, "it is in Laneward's own files or the kernel's"
	case isLogin(f.place, info.IsDir()):
		return nil, "it is named like a login or a key"
	case isLogin(f.real, info.IsDir()):
		return nil, "it leads to " + c.short(f.real) + ", which is named like a login or a key"
	case !isNamed && (isLink || f.importDepth > 0):
		return info, c.linkObstacle(*f, info.IsDir(), above)
	}
	return info, ""
}

func followLink(link string) (target string, info fs.FileInfo, why string) {
	info, err := os.Stat(link)
	if err == nil {
		target, err = filepath.EvalSymlinks(link)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil, "it is a link that leads nowhere"
	case err != nil:
		return "", nil, unreadable(err)
	}
	return target, info, ""
}

// isLogin reports whether a path is named like one that holds a login or a key.
func isLogin(path string, isDir bool) bool {
	if isDir {
		path += "/any"
	}
	base := filepath.Base(path)
	if slices.Contains(loginFiles, base) || secrets.IsCredentialFile(path) && !secrets.IsTemplate(base) {
		return true
	}
	return slices.ContainsFunc(loginDirs, func(dir string) bool { return strings.Contains("/"+path, "/"+dir+"/") })
}

// linkObstacle says why a link or an import is not followed to f.real, or returns "".
//
// No list has every program's login, but nearly all are in a hidden directory of HOME. So a link
// that leads there is followed only to instructions, or into a repository such as ~/.dotfiles.
func (c *collector) linkObstacle(f file, isDir bool, above []string) string {
	holds := func(path string) bool { return mounts.Within(path, f.real) }
	if isDir && (slices.ContainsFunc(above, holds) || holds(resolved(filepath.Dir(f.entry.source))) || holds(c.realHome)) {
		return "it leads to " + c.short(f.real) + ", a directory above it"
	}
	inHome, _ := beneath(c.realHome, f.real)
	isHidden := strings.HasPrefix(inHome, ".") && !strings.HasPrefix(inHome, "../")
	staysInside := slices.ContainsFunc(above, func(dir string) bool { return mounts.Within(f.real, dir) })
	if !isHidden || staysInside || c.isInRepository(f.real) || isInstructions(f, isDir) {
		return ""
	}
	return "it leads to " + c.short(f.real) + ", which may be a program's own file"
}

// isInRepository reports whether path is in a git repository beneath HOME. One that is
// all of ~/.config or ~/.local does not count, since every program writes there.
func (c *collector) isInRepository(path string) bool {
	shared := []string{"/", c.realHome, c.realHome + "/.config", c.realHome + "/.local", c.realHome + "/.local/share"}
	for dir := path; !slices.Contains(shared, dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return true
		}
	}
	return false
}

// isInstructions reports whether a link leads to Markdown, to a skill, or to a directory of those.
func isInstructions(f file, isDir bool) bool {
	if !isDir {
		isCommand := filepath.Ext(f.real) == ".toml" && filepath.Base(filepath.Dir(f.real)) == filepath.Base(f.entry.place)
		return isMarkdown(f.real) || isCommand
	}
	names, _ := readNames(f.real) // if it cannot be read, it shows no instructions
	if slices.Contains(names, "SKILL.md") || filepath.Base(f.real) == filepath.Base(f.entry.place) {
		return true
	}
	if slices.ContainsFunc(names, func(name string) bool { return isLogin(name, false) || isInstructionFile(name) }) {
		return false // it is an agent's own directory, with its sessions
	}
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(f.real, name, "SKILL.md"))
		return err == nil || isMarkdown(name)
	})
}

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

func isInstructionFile(name string) bool {
	return name == "CLAUDE.md" || name == "GEMINI.md" || name == "AGENTS.md"
}
