package config

import (
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/laneward/laneward/internal/config/jsondoc"
)

// A verdictKey is a key that affects a lane's verdict. Misspelling or misplacing
// one is an error. With only a warning, a lane could complete without the checks
// that the person believes it has.
type verdictKey struct {
	name string
	// parent is the object that the key belongs in, as keyInLayer names it.
	parent string
	// aliases are other names that people try for the key inside its parent, in the form of lettersAndDigits.
	aliases []string
	// anywhere means that the key is also recognised outside its parent. It is
	// not set for common words such as "name".
	anywhere bool
	// fits, if it is set, reports whether a value could be meant for this key. With
	// any other value, a key of a similar name is taken for something unrelated.
	fits    func(value *jsondoc.Node) bool
	example string // for the error's hint
}

const exampleChecks = `"checks": {"lane": [` + exampleCheck + `]}`

var commandAliases = []string{"cmd", "run", "script", "args", "arguments", "argv"}

var verdictKeys = []verdictKey{
	{name: "checks", anywhere: true, aliases: []string{"lanechecks", "tests"}, example: exampleChecks},
	{name: "setup", anywhere: true, aliases: []string{"setupcommands", "setupsteps"}, example: `"setup": [["npm", "ci"]]`},
	{
		name: "install", anywhere: true, aliases: []string{"installsteps", "installcommands", "installation", "dependencies", "deps"},
		fits: looksLikeInstall, example: exampleInstall,
	},
	{name: "command", parent: "install", aliases: commandAliases, example: exampleInstallStep},
	{name: "inputs", parent: "install", aliases: []string{"files", "paths", "sources", "inputfiles", "inputpaths"}, example: exampleInstallStep},
	{name: "database", aliases: []string{"db"}, example: `"database": {"migrate": ["npm", "run", "migrate"]}`},
	{name: "lane", parent: "checks", example: exampleChecks},
	{
		name: "test_paths", parent: "checks", anywhere: true, aliases: []string{"tests", "paths", "testfiles", "testglobs", "testpatterns"},
		example: `"checks": {"test_paths": ["**/*.test.ts"]}`,
	},
	{
		name: "migrate", parent: "database", anywhere: true, aliases: []string{"migration", "migrations", "migratecommand", "command"},
		example: `"database": {"migrate": ["npm", "run", "migrate"]}`,
	},
	{name: "name", parent: "checks.lane", example: exampleCheck},
	{name: "command", parent: "checks.lane", aliases: commandAliases, example: exampleCheck},
	{name: "timeout", parent: "checks.lane", aliases: []string{"timelimit", "timeoutseconds", "timeoutminutes"}, example: `"timeout": "20m"`},
}

// meantBy reports whether word, found as a key in the object parent, was probably meant to be k.
func (k verdictKey) meantBy(word, parent string) bool {
	if parent != k.parent {
		return k.anywhere && resembles(word, k.name)
	}
	return resembles(word, k.name) || slices.Contains(k.aliases, lettersAndDigits(word))
}

func (k verdictKey) couldHave(value *jsondoc.Node) bool { return k.fits == nil || k.fits(value) }

// isRemark reports whether a member stands for a comment. JSON has none, so people write "_setup": "some remark".
func isRemark(n *jsondoc.Node) bool {
	_, isString := n.Scalar.(string)
	return isString && strings.IndexAny(n.Name, "_#/$") == 0
}

// checkMisspelledKey returns an error if the unknown key n, or a key inside its
// value, was probably meant to be one of verdictKeys.
func checkMisspelledKey(n *jsondoc.Node) error {
	if isRemark(n) {
		return nil
	}
	parent := keyInLayer(n.Parent)
	for _, word := range wordsOfKey(n.Name) {
		for _, k := range verdictKeys {
			if k.meantBy(word, parent) && k.couldHave(n) {
				return misspelledKeyError(n, k.example)
			}
		}
	}
	if isStrayStepKey(n) {
		return misspelledKeyError(n, exampleInstall)
	}

	// The checks may be in the wrong place: directly in "checks", or in a "lane" outside "checks".
	looksLikeChecks := n.Name == "command" || containsCheck(n) || n.IsList() && len(n.Children) > 0
	directlyInChecks := parent == "checks" && n.Parent.Member("lane") == nil && looksLikeChecks
	misplacedLane := resembles(n.Name, "lane") && containsCheck(n)
	if directlyInChecks || misplacedLane {
		return misspelledKeyError(n, exampleChecks)
	}
	return checkNestedKeys(n)
}

// wordsOfKey splits a key such as "checks.lane" into its parts. A key with a
// slash has none: it is a checkout's path, which may contain any word.
func wordsOfKey(name string) []string {
	if strings.Contains(name, "/") {
		return nil
	}
	return strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == ':' })
}

// checkNestedKeys returns an error if one of verdictKeys is somewhere inside the
// value of the unknown key n, as it would be under a misspelled "repositories".
func checkNestedKeys(n *jsondoc.Node) error {
	for _, child := range n.Children {
		for _, k := range verdictKeys {
			if k.anywhere && len(child.Children) > 0 && lettersAndDigits(child.Name) == lettersAndDigits(k.name) && k.couldHave(child) {
				return misspelledKeyError(child, k.example)
			}
		}
		if err := checkNestedKeys(child); err != nil {
			return err
		}
	}
	return nil
}

func misspelledKeyError(n *jsondoc.Node, example string) error {
	return n.Errorf("unknown key, so lanes would be judged without it").Hint("write it as %s, or remove it", example)
}

// containsCheck reports whether n is an object with a "command", or a list that contains one.
func containsCheck(n *jsondoc.Node) bool {
	return n.Member("command") != nil || n.IsList() && slices.ContainsFunc(n.Children, containsCheck)
}

// looksLikeInstall reports whether n is an install step, or a list of steps or of commands.
// Other values are usual under such a name, as in "installer": "pnpm" or "install": ["curl"].
func looksLikeInstall(n *jsondoc.Node) bool {
	isStepOrCommand := func(item *jsondoc.Node) bool { return item.IsList() || hasInputs(item) || containsCheck(item) }
	return hasInputs(n) || n.IsList() && slices.ContainsFunc(n.Children, isStepOrCommand)
}

func hasInputs(n *jsondoc.Node) bool { return n.Member("inputs") != nil }

// isStrayStepKey reports whether n is a key of an install step that stands outside
// the step: beside "install", or joined to it as in "install.inputs".
func isStrayStepKey(n *jsondoc.Node) bool {
	isStepKey := func(word string) bool { return resembles(word, "inputs") || resembles(word, "command") }
	if words := wordsOfKey(n.Name); len(words) > 1 {
		return resembles(words[0], "install") && isStepKey(words[len(words)-1])
	}
	return isStepKey(n.Name) && keyInLayer(n.Parent) == "" && n.Parent.Member("install") != nil
}

// keyInLayer returns the dotted key of an object, counted from its layer: the top
// of the file, or a checkout's section. For the layer itself it returns "".
func keyInLayer(object *jsondoc.Node) string {
	var names []string
	for n := object; n.Parent != nil; n = n.Parent {
		if !n.Parent.IsList() {
			names = slices.Insert(names, 0, n.Name)
		}
	}
	if len(names) >= 2 && names[0] == "repositories" {
		names = names[2:]
	}
	return strings.Join(names, ".")
}

// resembles reports whether typed equals meant apart from letter case, punctuation
// and one typo: a letter that is missing, added, wrong or out of order.
func resembles(typed, meant string) bool {
	typed, meant = lettersAndDigits(typed), lettersAndDigits(meant)
	if len(typed) > len(meant)+2 {
		return false
	}
	// A missing or added letter has distance 1. A wrong or misplaced one has distance 2.
	distance := smetrics.WagnerFischer(typed, meant, 1, 1, 2)
	// A word this long may also lack or gain two letters, since no unrelated word comes that close to it.
	const longWord = 7
	return distance <= 1 || distance == 2 && (len(typed) == len(meant) || len(meant) >= longWord)
}

// lettersAndDigits returns the ASCII letters and digits of name, in lower case.
func lettersAndDigits(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}
