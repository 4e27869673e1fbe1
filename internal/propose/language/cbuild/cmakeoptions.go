package cbuild

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	// optionThatIsOff matches the declaration of an option whose default is not ON.
	optionThatIsOff = lazyregexp.New(`(?i)\b(?:cmake_dependent_)?option\s*\(\s*(\w+)\s+"[^"]*"\s*(?:OFF|NO|FALSE|0|\))`)
	// testsOption matches the usual names of the option for all tests, such as BUILD_TESTING and FOO_BUILD_TESTS.
	testsOption = lazyregexp.New(`(?i)^([a-z0-9]+_)?((BUILD|ENABLE|WITH)_)?(UNIT_?)?(TEST|TESTS|TESTING)$`)
	// costlyOption matches options whose tests are slow, or need a special compiler.
	costlyOption = lazyregexp.New(`(?i)fuzz|sanitiz|san$|valgrind|cover|bench|perf|cuda|long|slow|stress|integration|install|extra`)
	// negativeOption matches options that take something away, such as DISABLE_TESTS.
	negativeOption = lazyregexp.New(`(?i)(^|_)(DISABLE|NO|SKIP|WITHOUT|EXCLUDE)(_|$)`)
	cmakeCommand   = lazyregexp.New(`(?m)^\s*(\w+)\s*\(([^)]*)`)
	cmakeWord      = lazyregexp.New(`\w+`)
)

// testOptions returns the options that are off, and keep tests from being built: the
// project's option for all tests, and those of optional parts that need no other software.
func testOptions(text string) (options []string) {
	hidesTests, needsSoftware := guardedCommands(text)
	for _, m := range optionThatIsOff.FindAllStringSubmatch(text, -1) {
		name := m[1]
		isPlainPart := hidesTests[name] && !needsSoftware[name]
		isUnwanted := costlyOption.MatchString(name) || negativeOption.MatchString(name)
		if (testsOption.MatchString(name) || isPlainPart) && !isUnwanted {
			options = lists.AppendNew(options, name)
		}
	}
	return options
}

// guardedCommands returns the words in the conditions under which text adds a test,
// and those in the conditions under which it looks for other software.
func guardedCommands(text string) (hidesTests, needsSoftware map[string]bool) {
	hidesTests, needsSoftware = map[string]bool{}, map[string]bool{}
	var open [][]string // for each if that has not ended, the words that hold in its present branch
	mark := func(set map[string]bool) {
		for _, word := range slices.Concat(open...) {
			set[word] = true
		}
	}
	for _, m := range cmakeCommand.FindAllStringSubmatch(text, -1) {
		command, words := strings.ToLower(m[1]), cmakeWord.FindAllString(m[2], -1)
		if command == "else" || slices.Contains(words, "NOT") {
			words = nil
		}
		switch {
		case command == "if":
			open = append(open, words)
		case len(open) == 0:
		case command == "elseif" || command == "else":
			open[len(open)-1] = words
		case command == "endif":
			open = open[:len(open)-1]
		case cmakeTest.MatchString(m[0]):
			mark(hidesTests)
		case strings.HasPrefix(command, "find_") || command == "pkg_check_modules" || command == "enable_language":
			mark(needsSoftware)
		}
	}
	return hidesTests, needsSoftware
}
