package testfiles

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// rustTokens finds where a test starts, the punctuation that ends it, and the
// comments and literals in which neither counts.
var rustTokens = regexp.MustCompile(`(?s)` + strings.Join([]string{
	`(?:#\[[^\]]*\]\s*)*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\(\w+\))?\s+|async\s+)*((?:mod|fn)\s+\w+)`,
	`[{};]`,
	`//[^\n]*`, `/\*.*?\*/`,
	`\bb?r###".*?"###`, `\bb?r##".*?"##`, `\bb?r#".*?"#`, `\bb?r"[^"]*"`, `"(?:[^"\\]|\\.)*"`, `'(?:[^'\\]|\\.)'`,
}, "|"))

// A rustTest is a test module, or a test function outside one, with its attributes.
type rustTest struct {
	// name tells it from the others of its file, as in "mod tests 1".
	name       string
	start, end int
}

func rustTests(source []byte) (found []rustTest) {
	var open *rustTest
	depth, seen := 0, map[string]int{} // depth counts braces within open
	for _, at := range rustTokens.FindAllSubmatchIndex(source, -1) {
		switch token := source[at[0]]; {
		case open == nil && token == '#':
			name := strings.Join(strings.Fields(string(source[at[2]:at[3]])), " ")
			seen[name]++
			open = &rustTest{name: fmt.Sprint(name, " ", seen[name]), start: at[0]}
		case open == nil:
		case token == '{':
			depth++
		case token == '}' && depth > 1:
			depth--
		case token == '}', token == ';' && depth == 0:
			open.end = at[1]
			found, open, depth = append(found, *open), nil, 0
		}
	}
	return found
}

// docTest matches an example in a documentation comment, which cargo runs as a test.
var docTest = regexp.MustCompile("(?m)^[ \t]*//[/!] *```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] *```[ \t\r]*$")

var docMark = regexp.MustCompile(`(?m)^[ \t]*//[/!]`)

func docTests(source []byte) (found []string) {
	for _, example := range docTest.FindAll(source, -1) {
		found = append(found, docMark.ReplaceAllString(string(example), "///"))
	}
	return found
}

// mergeRust puts back the tests that Rust keeps in the same file as the code.
func mergeRust(base, edited []byte) (merged []byte, counts bool) {
	was := rustTests(base)
	from := 0
	for _, now := range rustTests(edited) {
		i := slices.IndexFunc(was, func(old rustTest) bool { return old.name == now.name })
		if i < 0 {
			continue
		}
		old := base[was[i].start:was[i].end]
		counts = counts || !bytes.Equal(old, edited[now.start:now.end])
		merged, from = slices.Concat(merged, edited[from:now.start], old), now.end
		was = slices.Delete(was, i, i+1)
	}
	merged = append(merged, edited[from:]...)
	for _, deleted := range was {
		merged, counts = fmt.Appendf(merged, "\n%s\n", base[deleted.start:deleted.end]), true
	}

	// An example runs the same wherever it stands.
	kept := docTests(edited)
	for n, example := range docTests(base) {
		if !slices.Contains(kept, example) {
			merged, counts = fmt.Appendf(merged, "\n%s\n#[cfg(doctest)]\nstruct BaseExample%d;\n", example, n), true
		}
	}
	return merged, counts
}
