package testfiles

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/textfile"
)

// A tracer follows a check's command through the base's package.json, Makefiles and
// shell scripts, and collects the scripts that they run. It leaves out files that they
// only pass to a compiler or a linter, since those are the code under test.
type tracer struct {
	baseFile func(name string) ([]byte, error)
	named    map[string]bool // the paths collected so far
	visited  map[string]bool // see firstVisit
}

// certainty says whether a check is known to run a command, or only may run it.
type certainty bool

const (
	certainly certainty = true
	possibly  certainty = false
)

// belongsToCheck reports whether a script is part of the check, and not the code under
// test. In doubt it says yes: a wrong yes only asks the person for an approval, while a
// wrong no lets a lane pass by editing its own check.
func belongsToCheck(script string, run certainty) bool {
	if toolingPath.MatchString(script) {
		return true
	}
	return run == certainly && script != "" && !sourcePath.MatchString(script)
}

// maxVisits limits how much work a hostile repository can cause.
const maxVisits = 500

var (
	packageRunners   = []string{"npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p"}
	interpreters     = []string{"sh", "bash", ".", "source", "exec", "node", "tsx", "ts-node", "bun", "python", "python3", "ruby", "perl"}
	scriptExtensions = []string{"", ".sh", ".bash", ".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".pl"}

	toolingPath   = lazyregexp.New(`(?i)(^|/)(scripts?|\.?ci|tools|hack|qa)/|(^|[/_.-])(tests?|check|checks|verify|lint|suite|smoke)(\.\w+)?$`)
	envAssignment = lazyregexp.New(`(^|\s)[A-Z_][A-Z0-9_]*=\S*`)
	sourcePath    = lazyregexp.New(`(^|/)(src|lib|app|bin|cmd)/`)
	shellShebang  = lazyregexp.New(`^#!.*sh\b`)
)

// addFile collects the path word, relative to each of dirs.
func (t *tracer) addFile(dirs []string, word string) {
	for _, dir := range dirs {
		t.named[path.Join(dir, trimRootPrefix(word))] = true
	}
}

// firstVisit marks a file as followed with these arguments and this certainty. It returns
// false if the file is not to be followed: it was already, or no more files may be read.
func (t *tracer) firstVisit(name string, args []string, run certainty) bool {
	key := fmt.Sprint(name, args, run)
	if t.visited[key] || len(t.visited) >= maxVisits || t.baseFile == nil {
		return false
	}
	t.visited[key] = true
	return true
}

// follow collects the script that a command runs, and then follows what that script runs.
func (t *tracer) follow(dirs, words []string, run certainty) error {
	if len(words) == 0 {
		return nil
	}
	script := scriptOf(words)
	if belongsToCheck(script, run) {
		t.addFile(dirs, script)
	}
	// A bare name that is the command's first word is a program on the PATH, not a file of the repository.
	inRepository := strings.Contains(script, "/") || script != "" && script != words[0]
	for _, dir := range dirs {
		var err error
		switch {
		case words[0] == "make":
			err = t.followMakefile(dir, words[1:], run)
		case slices.Contains(packageRunners, words[0]):
			err = t.followPackageJSON(dir, words[1:], run)
		case inRepository:
			err = t.followShellScript(dir, path.Join(dir, trimRootPrefix(script)), run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scriptOf returns the word of a command that may be the script which it runs, or "".
func scriptOf(words []string) string {
	if slices.Contains(words, "--check") { // node --check reads a file and runs nothing
		return ""
	}
	for _, word := range words {
		if slices.Contains(interpreters, path.Base(word)) || strings.HasPrefix(word, "-") {
			continue
		}
		if slices.Contains(scriptExtensions, path.Ext(word)) {
			return word
		}
		break
	}
	return ""
}

// followShellText follows each command in a piece of shell script that runs in dir.
func (t *tracer) followShellText(dir, text string, run certainty) error {
	dirs := []string{dir}
	for _, words := range simpleCommands([]string{envAssignment.ReplaceAllString(text, "$1")}) {
		dirs = addChangedDirs(dirs, words)
		if err := t.follow(dirs, words, run); err != nil {
			return err
		}
	}
	return nil
}

func (t *tracer) followShellScript(dir, name string, run certainty) error {
	isShell := slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(name))
	// A test is not followed, because what it runs is the code under test.
	if !isShell || !t.named[name] || testPatterns.Owns(name) {
		return nil
	}
	if !t.firstVisit(name, nil, run) {
		return nil
	}
	text, err := t.baseFile(name)
	if err != nil {
		return err
	}
	if bytes.HasPrefix(text, []byte("#!")) && !shellShebang.Match(text) {
		return nil // a script in another language
	}
	return t.followShellText(dir, string(text), run)
}

// followMakefile follows every recipe, and not only those that the goals in args are seen
// to need, because a variable or a pattern rule can hide a dependency.
func (t *tracer) followMakefile(dir string, args []string, run certainty) error {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if !t.firstVisit(path.Join(dir, name), args, run) {
			continue
		}
		text, err := t.baseFile(path.Join(dir, name))
		if err != nil {
			return err
		}
		for _, rule := range parseMakefile(string(text), args) {
			if err := t.followRecipe(dir, rule, run); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tracer) followRecipe(dir string, rule *makeRule, run certainty) error {
	if !rule.needed {
		run = possibly
	}
	for _, line := range rule.recipe {
		if err := t.followShellText(dir, strings.TrimLeft(line, " @+-"), run); err != nil {
			return err
		}
	}
	return nil
}

// followPackageJSON follows the scripts of dir's package.json that args name, with their pre and post scripts.
func (t *tracer) followPackageJSON(dir string, args []string, run certainty) error {
	name := path.Join(dir, "package.json")
	if !t.firstVisit(name, args, run) {
		return nil
	}
	text, err := t.baseFile(name)
	if err != nil {
		return err
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal(textfile.TrimBOM(text), &manifest) // npm runs nothing from a file that does not parse
	for _, script := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		// simpleCommands splits words at colons, so "test:unit" has to match the argument "test".
		group, _, _ := strings.Cut(script, ":")
		if slices.ContainsFunc(args, func(arg string) bool { return group == arg || group == "pre"+arg || group == "post"+arg }) {
			if err := t.followShellText(dir, manifest.Scripts[script], run); err != nil {
				return err
			}
		}
	}
	return nil
}
