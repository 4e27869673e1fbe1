package testfiles

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/textfile"
)

// A trail leads from a check's command, through the base's package.json, Makefile
// and shell scripts, to the scripts that they run. Files that those only pass to a
// compiler or a linter are the code under test, and are left out.
type trail struct {
	baseFile func(name string) ([]byte, error)
	named    map[string]bool
	// visited holds the files, and the scripts of a package.json, that have been followed.
	visited map[string]bool
}

// certainty says whether a check is known to run a command.
type certainty bool

const (
	surely  certainty = true
	perhaps certainty = false
)

// counts reports whether a script that is run with that certainty is part of the
// check, as against the code under test. A wrong yes costs a question, and a wrong no a true verdict.
func (run certainty) counts(script string) bool {
	if tooling.MatchString(script) {
		return true
	}
	return run == surely && script != "" && !sources.MatchString(script)
}

// maxVisits bounds the work that a repository can cause.
const maxVisits = 500

var (
	packageRunners = []string{"npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p"}
	interpreters   = []string{"sh", "bash", ".", "source", "exec", "node", "tsx", "ts-node", "bun", "python", "python3", "ruby", "perl"}
	scriptEndings  = []string{"", ".sh", ".bash", ".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".pl"}

	tooling    = regexp.MustCompile(`(?i)(^|/)(scripts?|\.?ci|tools|hack|qa)/|(^|[/_.-])(tests?|check|checks|verify|lint|suite|smoke)(\.\w+)?$`)
	assignment = regexp.MustCompile(`(^|\s)[A-Z_][A-Z0-9_]*=\S*`)
	sources    = regexp.MustCompile(`(^|/)(src|lib|app|bin|cmd)/`)
	shellStart = regexp.MustCompile(`^#!.*sh\b`)
)

func (t *trail) name(dirs []string, word string) {
	for _, dir := range dirs {
		t.named[path.Join(dir, fromRoot(word))] = true
	}
}

// firstVisit reports whether a file is still to be followed in that way, and notes that it now is.
func (t *trail) firstVisit(name string, args []string, run certainty) bool {
	key := fmt.Sprint(name, args, run)
	if t.visited[key] || len(t.visited) >= maxVisits || t.baseFile == nil {
		return false
	}
	t.visited[key] = true
	return true
}

// follow names the script that a command runs, and goes on to what that runs.
func (t *trail) follow(dirs, words []string, run certainty) error {
	if len(words) == 0 {
		return nil
	}
	script := scriptOf(words)
	if run.counts(script) {
		t.name(dirs, script)
	}
	for _, dir := range dirs {
		var err error
		switch {
		case words[0] == "make":
			err = t.followMakefile(dir, words[1:], run)
		case slices.Contains(packageRunners, words[0]):
			err = t.followPackage(dir, words[1:], run)
		case strings.Contains(script, "/") || script != "" && script != words[0]: // or else it is found on PATH
			err = t.followShellScript(dir, path.Join(dir, fromRoot(script)), run)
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

func (t *trail) followText(dir, text string, run certainty) error {
	dirs := []string{dir}
	for _, words := range simpleCommands([]string{assignment.ReplaceAllString(text, "$1")}) {
		dirs = changeDirectory(dirs, words)
		if err := t.follow(dirs, words, run); err != nil {
			return err
		}
	}
	return nil
}

func (t *trail) followShellScript(dir, name string, run certainty) error {
	isShell := slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(name))
	// What a test runs is the code.
	if !isShell || !t.named[name] || tests.Owns(name) || !t.firstVisit(name, nil, run) {
		return nil
	}
	text, err := t.baseFile(name)
	if err != nil || bytes.HasPrefix(text, []byte("#!")) && !shellStart.Match(text) {
		return err
	}
	return t.followText(dir, string(text), run)
}

// followMakefile takes every recipe, since a variable or a pattern can hide that a target needs one.
func (t *trail) followMakefile(dir string, args []string, run certainty) error {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if !t.firstVisit(path.Join(dir, name), args, run) {
			continue
		}
		text, err := t.baseFile(path.Join(dir, name))
		if err != nil {
			return err
		}
		for _, rule := range makeRules(string(text), args) {
			if err := t.followRecipe(dir, rule, run); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trail) followRecipe(dir string, rule *makeRule, run certainty) error {
	if !rule.needed {
		run = perhaps
	}
	for _, line := range rule.recipe {
		if err := t.followText(dir, strings.TrimLeft(line, " @+-"), run); err != nil {
			return err
		}
	}
	return nil
}

// followPackage takes the scripts of a package.json that are among args, with their pre and post scripts.
func (t *trail) followPackage(dir string, args []string, run certainty) error {
	name := path.Join(dir, "package.json")
	if !t.firstVisit(name, args, run) {
		return nil
	}
	text, err := t.baseFile(name)
	if err != nil {
		return err
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal(textfile.TrimBOM(text), &manifest) // one that does not parse runs nothing
	for _, script := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		// A command's words are also cut at colons, so test:unit is found by "test".
		group, _, _ := strings.Cut(script, ":")
		if slices.ContainsFunc(args, func(arg string) bool { return group == arg || group == "pre"+arg || group == "post"+arg }) {
			if err := t.followText(dir, manifest.Scripts[script], run); err != nil {
				return err
			}
		}
	}
	return nil
}
