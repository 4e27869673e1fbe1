package testfiles

import (
	"regexp"
	"slices"
	"strings"
)

// A makeRule is one rule of a Makefile, read with no variable expanded.
type makeRule struct {
	targets, prerequisites, recipe []string
	// needed says that make runs the recipe for the goals that were asked for.
	needed bool
}

// ruleLine has the targets, the prerequisites and any recipe after a semicolon. It matches no assignment.
var ruleLine = regexp.MustCompile(`^([^\s#=:][^#=:]*)::?([^=:;#]*)(?:;(.*)|#.*)?$`)

// makeRules returns the rules of a Makefile. Those that the goals among args
// lead to are marked as needed; with no goal there, make takes the first rule.
func makeRules(text string, args []string) []*makeRule {
	current := new(makeRule) // for recipes whose rule cannot be read
	rules := []*makeRule{current}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if command, isRecipe := strings.CutPrefix(line, "\t"); isRecipe {
			current.recipe = append(current.recipe, command)
		} else if parts := ruleLine.FindStringSubmatch(line); parts != nil {
			current = &makeRule{targets: strings.Fields(parts[1]), prerequisites: strings.Fields(parts[2]), recipe: []string{parts[3]}}
			rules = append(rules, current)
		}
	}
	markNeeded(rules, goals(rules, args))
	return rules
}

func goals(rules []*makeRule, args []string) []string {
	var first []string
	for _, rule := range rules {
		for _, target := range rule.targets {
			if slices.Contains(args, target) {
				return args
			}
			if first == nil && !strings.HasPrefix(target, ".") { // such as .PHONY
				first = []string{target}
			}
		}
	}
	return first
}

func markNeeded(rules []*makeRule, goals []string) {
	makers := map[string][]*makeRule{}
	for _, rule := range rules {
		for _, target := range rule.targets {
			makers[target] = append(makers[target], rule)
		}
	}
	wanted := slices.Clone(goals)
	for i := 0; i < len(wanted); i++ {
		for _, rule := range makers[wanted[i]] {
			if !rule.needed {
				rule.needed = true
				wanted = append(wanted, rule.prerequisites...)
			}
		}
		delete(makers, wanted[i])
	}
}
