package clues

import "testing"

func TestFit(t *testing.T) {
	for name, c := range map[string]struct {
		before, after, version string
		fit, found             bool
	}{
		"the edit and another":     {"a\nb\n", "A\nb\n", "A\nb\nc\n", true, true},
		"another edit alone":       {"a\nb\n", "A\nb\n", "a\nb\nc\n", false, false},
		"other line endings":       {"a\n", "A\n", "A\r\n", true, true},
		"another encoding":         {"a\n", "é\nA\n", "\xe9\nA\n", true, true},
		"an expanded $Id":          {"a\n", "$Id$\nA\n", "$Id: 1 $\nA\n", true, true},
		"UTF-16":                   {"a\n", "A\n", "A\x00\n\x00", true, false},
		"a deletion":               {"a\nb\n", "b\n", "b\nc\n", true, false},
		"a deletion that is not":   {"a\nb\n", "b\n", "a\nb\nc\n", false, false},
		"moved lines give no clue": {"a\nb\n", "b\na\n", "c\n", true, false},
		"nor does an LFS pointer":  {"", "version https://git-lfs.github.com/spec/v1\n", "content\n", true, false},
	} {
		clues := Of(LinesOf([]byte(c.before)), LinesOf([]byte(c.after)))
		version := LinesOf([]byte(c.version))
		if fit, found := clues.Fit(version), clues.FoundIn(version); fit != c.fit || found != c.found {
			t.Errorf("%s: fit is %t, and found %t", name, fit, found)
		}
	}
}
