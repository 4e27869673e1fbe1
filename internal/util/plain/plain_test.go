package plain

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"plain\ttext ü\n":            "plain\ttext ü\n",
		"\x1b[1;31mred\x1b[0m":       "red",
		"a\x1b]52;c;c2VjcmV0\ab":     "ab",
		"a\x1b]0;title\x1b\\b":       "ab",
		"a\x1b(0b\x1bc":              "ab",
		"failed\rcompleted\b\r\n":    "failedcompleted\n",
		"\u009b2J\u202eevil":         "2Jevil",
		"\x1b]never ends\nnext line": "\nnext line",
	} {
		if got := Text(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	for in, want := range map[string]string{`a "b" ü`: `a "b" ü`, "a\nb": `a\nb`, "\x1b[2J": `\x1b[2J`, "\xff": `\xff`} {
		if got := Line(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func FuzzWriter(f *testing.F) {
	f.Add("ü\x1b[31m€\x1b]0;x\a\xc2\x9b\xff", 1)
	f.Fuzz(func(t *testing.T, in string, step int) {
		var out strings.Builder
		w := NewWriter(&out)
		for rest := in; rest != ""; {
			n := min(len(rest), max(step, 1))
			if _, err := w.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		got := out.String()
		if got != Text(in) {
			t.Errorf("in pieces %q, whole %q", got, Text(in))
		}
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%q got through", got)
		}
	})
}

func TestJSONCarriesNoControlCharacter(t *testing.T) {
	const text = "ü\u009b2J\u202e\x7f\U000e0041"
	escaped := JSON(`"` + text + `"`)
	var back string
	if err := json.Unmarshal([]byte(escaped), &back); err != nil || back != text || strings.ContainsAny(escaped, text[2:4]+"\u202e\x7f") {
		t.Errorf("got %q, %v", escaped, err)
	}
}
