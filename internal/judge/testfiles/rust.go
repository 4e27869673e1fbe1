package testfiles

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// rustTokens matches the start of a test, and the braces and semicolons that may end one. It
// also matches comments and literals, so that such text inside them is skipped.
var rustTokens = lazyregexp.New(`(?s)` + strings.Join([]string{
	`(?:#\[[^\]]*\]\s*)*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\(\w+\))?\s+|async\s+)*((?:mod|fn)\s+\w+)`,
	`[{};]`,
	`//[^\n]*`, `/\*.*?\*/`,
	`\bb?r###".*?"###`, `\bb?r##".*?"##`, `\bb?r#".*?"#`, `\bb?r"[^"]*"`, `"(?:[^"\\]|\\.)*"`, `'(?:[^'\\]|\\.)'`,
}, "|"))

// A rustTest is a test module, or a test function outside one, with its attributes.
type rustTest struct {
	// name identifies the test within its file. It ends in a counter, as in "mod tests 1", because names can repeat.
	name       string
	start, end int
}

// rustTests returns the tests in a Rust source file, in order.
func rustTests(source []byte) (found []rustTest) {
	var current *rustTest // the test whose end has not been reached yet
	depth := 0            // of braces inside current
	seen := map[string]int{}
	for _, match := range rustTokens.FindAllSubmatchIndex(source, -1) {
		switch token := source[match[0]]; {
		case current == nil && token == '#':
			name := strings.Join(strings.Fields(string(source[match[2]:match[3]])), " ")
			seen[name]++
			current = &rustTest{name: fmt.Sprint(name, " ", seen[name]), start: match[0]}
		case current == nil:
		case token == '{':
			depth++
		case token == '}' && depth > 1:
			depth--
		case token == '}', token == ';' && depth == 0:
			current.end = match[1]
			found = append(found, *current)
			current, depth = nil, 0
		}
	}
	return found
}

// docTest matches an example in a documentation comment, which cargo runs as a test.
var docTest = lazyregexp.New("(?m)^[ \t]*//[/!] *```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] *```[ \t\r]*$")

var docCommentPrefix = lazyregexp.New(`(?m)^[ \t]*//[/!]`)

// docTests returns the documentation examples in source, each line starting with "///".
func docTests(source []byte) (found []string) {
	for _, example := range docTest.FindAll(source, -1) {
		found = append(found, docCommentPrefix.ReplaceAllString(string(example), "///"))
	}
	return found
}

// mergeRust is the merger for Rust source, which keeps tests in the same file as the code.
func mergeRust(base, edited []byte) (merged []byte, testsEdited bool) {
	unmatched := rustTests(base) // the base's tests that have not been found in edited
	copied := 0                  // how much of edited is in merged
	for _, test := range rustTests(edited) {
		i := slices.IndexFunc(unmatched, func(t rustTest) bool { return t.name == test.name })
		if i < 0 {
			continue // a new test
		}
		baseText := base[unmatched[i].start:unmatched[i].end]
		if !bytes.Equal(baseText, edited[test.start:test.end]) {
			testsEdited = true
		}
		merged = slices.Concat(merged, edited[copied:test.start], baseText)
		copied = test.end
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	merged = append(merged, edited[copied:]...)
	for _, deleted := range unmatched {
		merged = fmt.Appendf(merged, "\n%s\n", base[deleted.start:deleted.end])
		testsEdited = true
	}

	// A documentation example runs the same wherever it stands, so one that was
	// changed or deleted is restored at the end, on a struct of its own.
	kept := docTests(edited)
	for n, example := range docTests(base) {
		if !slices.Contains(kept, example) {
			merged = fmt.Appendf(merged, "\n%s\n#[cfg(doctest)]\nstruct BaseExample%d;\n", example, n)
			testsEdited = true
		}
	}
	return merged, testsEdited
}
