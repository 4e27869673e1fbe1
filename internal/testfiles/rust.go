package testfiles

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// rustTokens finds where a test starts, the punctuation that ends it, and the
// comments and literals in which neither counts.
var rustTokens = regexp.MustCompile(`(?s)` + strings.Join([]string{
	`#\[(?:cfg\((?:all\()?test\b[^\]]*|(?:\w+::)?test\b[^\]]*)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\(\w+\))?\s+|async\s+)*((?:mod|fn)\s+\w+)`,
	`[{};]`,
	`//[^\n]*`, `/\*.*?\*/`,
	`\bb?r###".*?"###`, `\bb?r##".*?"##`, `\bb?r#".*?"#`, `\bb?r"[^"]*"`, `"(?:[^"\\]|\\.)*"`, `'(?:[^'\\]|\\.)'`,
}, "|"))

// A rustTest is a test module or function at the top level of a source file.
type rustTest struct {
	name       string // such as "mod tests"
	start, end int
}

func rustTests(source []byte) (found []rustTest) {
	var open *rustTest
	depth := 0
	for _, at := range rustTokens.FindAllSubmatchIndex(source, -1) {
		switch source[at[0]] {
		case '#':
			if depth == 0 && open == nil {
				open = &rustTest{name: strings.Join(strings.Fields(string(source[at[2]:at[3]])), " "), start: at[0]}
			}
			continue
		case '{':
			depth++
		case '}':
			depth--
		case ';':
		default:
			continue
		}
		if depth == 0 && open != nil {
			open.end = at[1]
			found, open = append(found, *open), nil
		}
	}
	return found
}

// mergeRust puts back the unit tests that Rust keeps in the same file as the code.
func mergeRust(base, edited []byte) (merged []byte, counts bool) {
	was, is := rustTests(base), rustTests(edited)
	for _, old := range was {
		kept := slices.ContainsFunc(is, func(now rustTest) bool { return bytes.Equal(base[old.start:old.end], edited[now.start:now.end]) })
		counts = counts || !kept
	}
	from := 0
	for _, now := range is {
		if slices.ContainsFunc(was, func(old rustTest) bool { return old.name == now.name }) {
			merged, from = append(merged, edited[from:now.start]...), now.end
		}
	}
	merged = append(merged, edited[from:]...)
	for _, old := range was {
		merged = slices.Concat(merged, []byte("\n"), base[old.start:old.end], []byte("\n"))
	}
	return merged, counts
}
