package rule

import (
	"regexp"
	"strings"
	"testing"
)

// The regular expressions are a slower statement of what the code should accept.
func TestNamesFollowTheirGrammar(t *testing.T) {
	plain := regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_-]{1,63})*$`)
	number := regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	pieces := []string{"", ".", "-", "_", "0", "0x", "f", "g", "A", " ", "\n", "ü", "\xff", strings.Repeat("a", 62)}
	var try func(name string, more int)
	try = func(name string, more int) {
		if want := plain.MatchString(name); hasValidLabels(name) != want || want && endsInNumber(name) != number.MatchString(name) {
			t.Fatalf("%q is misread", name)
		}
		for i := 0; more > 0 && i < len(pieces); i++ {
			try(name+pieces[i], more-1)
		}
	}
	try("", 4)
}
