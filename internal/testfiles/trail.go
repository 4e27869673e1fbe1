package testfiles

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A trail leads from a check's command, through the base's package.json, Makefile
// and shell scripts, to the scripts that they run. Those also run the code under
// test, so a script counts only if its name or directory says that it is tooling.
type trail struct {
	baseFile func(name string) ([]byte, error)
	named    map[string]bool
	// visited holds the files, and the scripts of a package.json, that have been followed.
	visited map[string]bool
}

// maxVisits bounds the work that a repository can cause.
const maxVisits = 500

var (
	packageRunners = []string{"npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p"}
	interpreters   = []string{"sh", "bash", ".", "source", "exec", "node", "tsx", "ts-node", "bun", "python", "python3", "ruby", "perl"}
	scriptEndings  = []string{"", ".sh", ".bash", ".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".pl"}

	tooling    = regexp.MustCompile(`(?i)(^|/)(scripts?|\.?ci|tools|hack|qa)/|(^|[/_.-])(tests?|check|checks|verify|lint|suite|smoke)(\.\w+)?$`)
	assignment = regexp.MustCompile(`(^|\s)[A-Z_][A-Z0-9_]*=\S*`)
	recipeLine = regexp.MustCompile(`(?m)^\t[@+-]*(.*)`)
	shellStart = regexp.MustCompile(`^#!.*sh\b`)
)

func (t *trail) name(dirs []string, word string) {
	for _, dir := range dirs {
		t.named[path.Join(dir, fromRoot(word))] = true
	}
}

// firstVisit reports whether key is still to be followed, and notes that it now is.
func (t *trail) firstVisit(key string) bool {
	if t.visited[key] || len(t.visited) >= maxVisits || t.baseFile == nil {
		return false
	}
	t.visited[key] = true
	return true
}

// follow names the script that a command runs, and goes on to what that runs.
func (t *trail) follow(dirs, words []string) error {
	if len(words) == 0 {
		return nil
	}
	script := scriptOf(words)
	if tooling.MatchString(script) {
		t.name(dirs, script)
	}
	for _, dir := range dirs {
		var err error
		switch {
		case words[0] == "make":
			err = t.followMakefile(dir)
		case slices.Contains(packageRunners, words[0]):
			err = t.followPackage(dir, words[1:])
		case strings.Contains(script, "/") || script != "" && script != words[0]: // or else it is found on PATH
			err = t.followShellScript(dir, path.Join(dir, fromRoot(script)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scriptOf returns the word of a command that may be a script which it runs, or "".
func scriptOf(words []string) string {
	if slices.Contains(words, "--check") { // node --check reads a file and runs nothing
		return ""
	}
	for _, word := range words {
		if slices.Contains(interpreters, path.Base(word)) || strings.HasPrefix(word, "-") {
			continue
		}
		if slices.Contains(scriptEndings, path.Ext(word)) {
			return word
		}
		break
	}
	return ""
}

func (t *trail) followText(dir, text string) error {
	dirs := []string{dir}
	for _, words := range simpleCommands([]string{assignment.ReplaceAllString(text, "$1")}) {
		dirs = changeDirectory(dirs, words)
		if err := t.follow(dirs, words); err != nil {
			return err
		}
	}
	return nil
}

func (t *trail) followShellScript(dir, name string) error {
	isShell := slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(name))
	// What a test runs is the code.
	if !isShell || !t.named[name] || tests.Owns(name) || !t.firstVisit(name) {
		return nil
	}
	text, err := t.baseFile(name)
	if err != nil || bytes.HasPrefix(text, []byte("#!")) && !shellStart.Match(text) {
		return err
	}
	return t.followText(dir, string(text))
}

// followMakefile takes every recipe, since which of them a target needs is for make to work out.
func (t *trail) followMakefile(dir string) error {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if !t.firstVisit(path.Join(dir, name)) {
			continue
		}
		text, err := t.baseFile(path.Join(dir, name))
		if err != nil {
			return err
		}
		for _, line := range recipeLine.FindAllSubmatch(text, -1) {
			if err := t.followText(dir, string(line[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

// followPackage takes the scripts of a package.json that are among args, with their pre and post scripts.
func (t *trail) followPackage(dir string, args []string) error {
	name := path.Join(dir, "package.json")
	if !t.firstVisit(name + " " + strings.Join(args, " ")) {
		return nil
	}
	text, err := t.baseFile(name)
	if err != nil {
		return err
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &manifest) // one that does not parse runs nothing
	for _, script := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		// A command's words are also cut at colons, so test:unit is found by "test".
		group, _, _ := strings.Cut(script, ":")
		if slices.ContainsFunc(args, func(arg string) bool { return group == arg || group == "pre"+arg || group == "post"+arg }) {
			if err := t.followText(dir, manifest.Scripts[script]); err != nil {
				return err
			}
		}
	}
	return nil
}
