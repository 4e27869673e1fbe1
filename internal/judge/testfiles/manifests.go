package testfiles

import (
	"bytes"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// A merger knows a kind of file that holds tests or their settings beside what
// the code needs, such as dependencies. It reports whether the lane edited the
// former, and returns the lane's file with the base's in their place. It returns
// nil for a file that it cannot take apart, which is then put back whole.
type merger func(base, edited []byte) (merged []byte, counts bool)

func mergerFor(name string) merger {
	if path.Ext(name) == ".rs" {
		return mergeRust
	}
	return manifests[path.Base(name)]
}

var manifests = map[string]merger{
	"package.json": mergePackageJSON,
	"pyproject.toml": tomlKeys(
		"tool.pytest", "tool.coverage", "tool.tox", "tool.hatch.envs", "tool.poe", "tool.pdm.scripts", "tool.ruff", "tool.mypy",
		"project.entry-points.pytest11"),
	"Cargo.toml": tomlKeys(
		"test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test", "lints",
		"workspace.members+", "workspace.default-members", "workspace.exclude"),
	"go.mod":           mergeGoMod,
	"pom.xml":          allBut(`(?s)<dependencies>.*?</dependencies>|<[\w.-]*version>[^<]*<`),
	"build.gradle":     allBut(gradleDependencies),
	"build.gradle.kts": allBut(gradleDependencies),
}

const gradleDependencies = `(?ms)^dependencies\s*\{.*?^\}`

// tomlKeys merges a document in which the values under some dotted keys are about
// tests. A key that ends in + holds a list that the lane is free to add to.
func tomlKeys(dotted ...string) merger {
	parse := func(text []byte) (map[string]any, bool) {
		document := map[string]any{}
		return document, toml.Unmarshal(text, &document) == nil
	}
	return func(base, edited []byte) ([]byte, bool) {
		was, baseParses := parse(base)
		is, editParses := parse(edited)
		if !baseParses || !editParses {
			return nil, true
		}
		counts := false
		for _, key := range dotted {
			key, mayGrow := strings.CutSuffix(key, "+")
			names := strings.Split(key, ".")
			old, now := lookup(was, names), lookup(is, names)
			if !reflect.DeepEqual(old, now) && (!mayGrow || !onlyAddsItems(old, now)) {
				set(is, names, old)
				counts = true
			}
		}
		merged, err := toml.Marshal(is)
		if err != nil || reflect.DeepEqual(was, is) {
			return nil, counts // the base's own text keeps its layout
		}
		return merged, counts
	}
}

func lookup(value any, names []string) any {
	for _, name := range names {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

// set puts value under names, or with nil removes what is there.
func set(table map[string]any, names []string, value any) {
	for _, name := range names[:len(names)-1] {
		inner, ok := table[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			table[name] = inner
		}
		table = inner
	}
	last := names[len(names)-1]
	table[last] = value
	if value == nil {
		delete(table, last)
	}
}

// onlyAddsItems reports whether now is a list with all the items of old.
func onlyAddsItems(old, now any) bool {
	was, wasList := old.([]any)
	is, isList := now.([]any)
	lost := slices.ContainsFunc(was, func(item any) bool {
		return !slices.ContainsFunc(is, func(other any) bool { return reflect.DeepEqual(item, other) })
	})
	return (wasList || old == nil) && isList && !lost
}

// allBut merges a build file of which everything can bear on tests, except the stretches that match pattern.
func allBut(pattern string) merger {
	free := regexp.MustCompile(pattern)
	return func(base, edited []byte) ([]byte, bool) {
		theirs := free.FindAll(edited, -1)
		if len(theirs) != len(free.FindAll(base, -1)) {
			return nil, true
		}
		merged := free.ReplaceAllFunc(base, func([]byte) []byte {
			next := theirs[0]
			theirs = theirs[1:]
			return next
		})
		return merged, !bytes.Equal(merged, edited)
	}
}

// goIgnore matches the directive that takes directories out of ./...
var goIgnore = regexp.MustCompile(`(?m)^[ \t]*ignore[ \t]*(\([^)]*\)|[ \t].*)`)

func mergeGoMod(base, edited []byte) ([]byte, bool) {
	was := goIgnore.FindAll(base, -1)
	if slices.EqualFunc(was, goIgnore.FindAll(edited, -1), bytes.Equal) {
		return nil, false
	}
	lines := append([][]byte{goIgnore.ReplaceAll(edited, nil)}, was...)
	return append(bytes.Join(lines, []byte("\n")), '\n'), true
}
