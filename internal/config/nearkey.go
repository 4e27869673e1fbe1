package config

import (
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// A decisive key bears on a verdict. Were a near miss of it only warned of, a
// lane could complete without the checks that the person believes it has.
type decisive struct {
	name string
	// home is the object that it belongs in, as place names it.
	home string
	// aliases are other words that people try for it in its home.
	aliases []string
	// strays says that it is also looked for outside its home. Common words, such as "name", are not.
	strays  bool
	example string
}

const exampleChecks = `"checks": {"lane": [` + exampleCheck + `]}`

var decisiveKeys = []decisive{
	{name: "checks", strays: true, aliases: []string{"lanechecks", "tests"}, example: exampleChecks},
	{name: "setup", strays: true, aliases: []string{"setupcommands", "setupsteps"}, example: `"setup": [["npm", "ci"]]`},
	{name: "database", aliases: []string{"db"}, example: `"database": {"migrate": ["npm", "run", "migrate"]}`},
	{name: "lane", home: "checks", example: exampleChecks},
	{
		name: "test_paths", home: "checks", strays: true, aliases: []string{"tests", "paths", "testfiles", "testglobs", "testpatterns"},
		example: `"checks": {"test_paths": ["**/*.test.ts"]}`,
	},
	{
		name: "migrate", home: "database", strays: true, aliases: []string{"migration", "migrations", "migratecommand", "command"},
		example: `"database": {"migrate": ["npm", "run", "migrate"]}`,
	},
	{name: "name", home: "checks.lane", example: exampleCheck},
	{name: "command", home: "checks.lane", aliases: []string{"cmd", "run", "script", "args", "arguments", "argv"}, example: exampleCheck},
	{name: "timeout", home: "checks.lane", aliases: []string{"timelimit", "timeoutseconds", "timeoutminutes"}, example: `"timeout": "20m"`},
}

// nearMiss returns an error if the unknown key n, or one inside it, was
// probably meant to be a decisive one.
func nearMiss(n *node) error {
	if _, isText := n.scalar.(string); isText && strings.IndexAny(n.name, "_#/$") == 0 {
		return nil // JSON has no comments, so people write "_setup": "why it is so"
	}
	// "checks.lane" written as one key is judged by its parts.
	words := strings.FieldsFunc(n.name, func(r rune) bool { return r == '.' || r == ':' })
	if strings.Contains(n.name, "/") { // a checkout's path, which may hold any word
		words = nil
	}
	home := place(n.parent)
	for _, word := range words {
		for _, k := range decisiveKeys {
			atHome := k.home == home
			if (atHome || k.strays) && resembles(word, k.name) || atHome && slices.Contains(k.aliases, squeeze(word)) {
				return ignoredKey(n, k.example)
			}
		}
	}
	// Checks that stand in the wrong place: one or more directly in "checks", or "lane" outside it.
	holdsCommand := n.name == "command" || holdsCheck(n) || n.isList() && len(n.children) > 0
	inPlaceOfLane := home == "checks" && n.parent.member("lane") == nil && holdsCommand
	if inPlaceOfLane || resembles(n.name, "lane") && holdsCheck(n) {
		return ignoredKey(n, exampleChecks)
	}
	return buried(n)
}

// buried looks for decisive keys inside a value that nothing reads, such as a misspelt "repositories".
func buried(n *node) error {
	for _, child := range n.children {
		for _, k := range decisiveKeys {
			if k.strays && len(child.children) > 0 && squeeze(child.name) == squeeze(k.name) {
				return ignoredKey(child, k.example)
			}
		}
		if err := buried(child); err != nil {
			return err
		}
	}
	return nil
}

func ignoredKey(n *node, example string) error {
	return n.errorf("unknown key, so lanes would be judged without it").Hint("write it as %s, or remove it", example)
}

// holdsCheck reports whether n is a check, or a list with one in it.
func holdsCheck(n *node) bool {
	return n.member("command") != nil || n.isList() && slices.ContainsFunc(n.children, holdsCheck)
}

// place returns the dotted name of an object within its layer: the top of a file, or a checkout's section.
func place(object *node) string {
	var names []string
	for n := object; n.parent != nil; n = n.parent {
		if !n.parent.isList() {
			names = slices.Insert(names, 0, n.name)
		}
	}
	if len(names) >= 2 && names[0] == "repositories" {
		names = names[2:]
	}
	return strings.Join(names, ".")
}

// resembles reports whether typed is meant, but for letter case, punctuation
// and one slip: a letter that is missing, added, wrong or out of order.
func resembles(typed, meant string) bool {
	typed, meant = squeeze(typed), squeeze(meant)
	if len(typed) > len(meant)+2 {
		return false
	}
	// A wrong or misplaced letter counts as one that is missing and one that is added.
	distance := smetrics.WagnerFischer(typed, meant, 1, 1, 2)
	const long = 7 // no other word is that close to one of this length
	return distance <= 1 || distance == 2 && (len(typed) == len(meant) || len(meant) >= long)
}

// squeeze keeps the letters and digits of a name, in lower case.
func squeeze(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}
