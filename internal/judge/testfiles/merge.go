package testfiles

import (
	"bytes"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A merger handles a kind of file that mixes tests or their settings with things that the
// code needs, such as dependencies. It reports whether the lane edited the test parts, and
// returns the lane's file with the base's test parts restored. If merged is nil, as for a
// file that it cannot parse, the whole file is restored.
type merger func(base, edited []byte) (merged []byte, testsEdited bool)

// mergerFor returns the merger for a file, or nil if there is none.
func mergerFor(name string) merger {
	if path.Ext(name) == ".rs" {
		return mergeRust
	}
	if path.Ext(strings.TrimSuffix(name, ".kts")) == ".gradle" {
		return mergeGradle
	}
	return mergersByName[path.Base(name)]
}

var mergersByName = map[string]merger{
	"package.json": mergePackageJSON,
	"pyproject.toml": tomlMerger(
		"tool.pytest", "tool.coverage", "tool.tox", "tool.hatch.envs", "tool.poe", "tool.pdm.scripts", "tool.ruff", "tool.mypy",
		"project.entry-points.pytest11", "tool.poetry.plugins.pytest11", "tool.uv.workspace.members+", "tool.uv.workspace.exclude"),
	"Cargo.toml": tomlMerger(
		"test", "lib.test", "lib.doctest", "lib.harness", "package.autotests", "profile.test", "lints",
		"workspace.members+", "workspace.default-members", "workspace.exclude"),
	"go.mod":         mergeGoMod,
	"pom.xml":        mergerIgnoring(`(?s)<dependencies>.*?</dependencies>|<[\w.-]*version>[^<]*<`),
	"CMakeLists.txt": mergerIgnoring(cmakeLibraries),
}

var mergeGradle = mergerIgnoring(`(?ms)^dependencies\s*\{.*?^\}`)

// cmakeLibraries matches the commands that list a library's sources and what it needs.
// add_executable is not among them, because it also says what a test is made of.
const cmakeLibraries = `(?im)^[ \t]*(add_library|find_package|target_(sources|link_libraries|include_directories))\s*\([^()]*\)` +
	`|^[ \t]*set\s*\(\s*(LIB\w*_|PUBLIC_|PRIVATE_)?(SOURCES|SRCS?|HEADERS)\s[^()]*\)`

// tomlMerger returns a merger for a TOML file in which the given dotted keys configure
// tests. A key that ends in "+" holds a list, to which the lane may add items.
func tomlMerger(keys ...string) merger {
	return func(base, edited []byte) (merged []byte, testsEdited bool) {
		baseTable, table := map[string]any{}, map[string]any{}
		if err := toml.Unmarshal(base, &baseTable); err != nil {
			return nil, true
		}
		if err := toml.Unmarshal(edited, &table); err != nil {
			return nil, true
		}
		for _, key := range keys {
			key, mayAddItems := strings.CutSuffix(key, "+")
			names := strings.Split(key, ".")
			before, after := getKey(baseTable, names), getKey(table, names)
			if reflect.DeepEqual(before, after) || mayAddItems && onlyAddsItems(before, after) {
				continue
			}
			setKey(table, names, before)
			testsEdited = true
		}
		merged, err := toml.Marshal(table)
		if err != nil || reflect.DeepEqual(baseTable, table) {
			return nil, testsEdited // restoring the whole file keeps the base's layout, which Marshal loses
		}
		return merged, testsEdited
	}
}

// getKey returns the value that names lead to through nested tables, or nil.
func getKey(value any, names []string) any {
	for _, name := range names {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

// setKey stores value where names lead, and creates the tables on the way. A nil value deletes the key.
func setKey(table map[string]any, names []string, value any) {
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

// onlyAddsItems reports whether after is a list that has every item of before, which is a list or nil.
func onlyAddsItems(before, after any) bool {
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	if !isList || !wasList && before != nil {
		return false
	}
	for _, item := range oldItems {
		if !slices.ContainsFunc(newItems, func(other any) bool { return reflect.DeepEqual(item, other) }) {
			return false
		}
	}
	return true
}

// mergerIgnoring returns a merger for a build file in which anything can affect the tests,
// except the parts that match pattern. The lane may change those.
func mergerIgnoring(pattern string) merger {
	ignored := lazyregexp.New(pattern)
	return func(base, edited []byte) ([]byte, bool) {
		editedParts := ignored.FindAll(edited, -1)
		if len(editedParts) != len(ignored.FindAll(base, -1)) {
			return nil, true
		}
		merged := ignored.ReplaceAllFunc(base, func([]byte) []byte {
			next := editedParts[0]
			editedParts = editedParts[1:]
			return next
		})
		return merged, !bytes.Equal(merged, edited)
	}
}

// goIgnore matches the ignore directive of go.mod, which takes directories out of `go test ./...`.
var goIgnore = lazyregexp.New(`(?m)^[ \t]*ignore[ \t]*(\([^)]*\)|[ \t].*)`)

// mergeGoMod is the merger for go.mod. It restores only the ignore directives.
func mergeGoMod(base, edited []byte) ([]byte, bool) {
	before := goIgnore.FindAll(base, -1)
	if slices.EqualFunc(before, goIgnore.FindAll(edited, -1), bytes.Equal) {
		return nil, false
	}
	lines := append([][]byte{goIgnore.ReplaceAll(edited, nil)}, before...)
	return append(bytes.Join(lines, []byte("\n")), '\n'), true
}
