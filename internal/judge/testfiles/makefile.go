package testfiles

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A makeRule is one rule of a Makefile. Its variables are not expanded.
type makeRule struct {
	targets, prerequisites, recipe []string
	// needed is set if make runs the recipe to build the requested goals.
	needed bool
}

// ruleLine captures a rule's targets, its prerequisites, and a recipe after a semicolon.
// It does not match a variable assignment.
var ruleLine = lazyregexp.New(`^([^\s#=:][^#=:]*)::?([^=:;#]*)(?:;(.*)|#.*)?$`)

// parseMakefile returns the rules of a Makefile, and marks those that `make args...` needs.
func parseMakefile(text string, args []string) []*makeRule {
	current := new(makeRule) // collects the recipe lines that come before any rule that ruleLine matches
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

// goals returns args if one of them is a target. Otherwise it returns make's default, the first target.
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

// markNeeded marks the rules for the goals, and for their prerequisites at any depth.
func markNeeded(rules []*makeRule, goals []string) {
	rulesByTarget := map[string][]*makeRule{}
	for _, rule := range rules {
		for _, target := range rule.targets {
			rulesByTarget[target] = append(rulesByTarget[target], rule)
		}
	}
	wanted := slices.Clone(goals)
	for i := 0; i < len(wanted); i++ {
		for _, rule := range rulesByTarget[wanted[i]] {
			if !rule.needed {
				rule.needed = true
				wanted = append(wanted, rule.prerequisites...)
			}
		}
		delete(rulesByTarget, wanted[i])
	}
}
