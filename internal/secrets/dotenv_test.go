package secrets

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestFileNames(t *testing.T) {
	for base, want := range map[string][2]bool{
		".env": {true, false}, ".ENV.Local": {true, false}, ".env.production.local": {true, false},
		".env.example.local": {true, false},
		".env.example":       {true, true}, ".env.SAMPLE": {true, true}, ".env.local.template": {true, true}, ".env.dist": {true, true},
		".envrc": {}, ".environment": {}, "env": {}, "config.example": {}, ".env.d.ts": {}, ".env.swp": {}, ".env.gpg": {},
	} {
		if got := [2]bool{IsEnvFile(base), IsTemplate(base)}; got != want {
			t.Errorf("%s: IsEnvFile, IsTemplate = %v", base, got)
		}
	}
}

const sample = `export A=x$9Q
B=x#y
C=x # note

D-E=1
KEY="first
second=part"
F=${HOST_VAR}
  G = 'a\n "b"' # it's quoted
H="a\n\"b\"\\"
I: yaml style
J=
K= # nothing
L={"a": "b"}
M="{"a":"b"}" # note
N='C:\dir\'
O=` + "`x`" + `
export=1
A=it's`

func TestParse(t *testing.T) {
	t.Setenv("HOST_VAR", "from the host")
	want := []Var{
		{"A", "x$9Q", 1}, {"B", "x#y", 2}, {"C", "x", 3}, {"D-E", "1", 5}, {"KEY", "first\nsecond=part", 6},
		{"F", "${HOST_VAR}", 8}, {"G", `a\n "b"`, 9}, {"H", "a\n\"b\"\\", 10}, {"I", "yaml style", 11}, {"J", "", 12},
		{"K", "", 13}, {"L", `{"a": "b"}`, 14}, {"M", `"{"a":"b"}"`, 15}, {"N", `C:\dir\`, 16}, {"O", "x", 17},
		{"export", "1", 18}, {"A", "it's", 19},
	}
	for form, text := range map[string]string{
		"plain":        sample,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(sample+"\n", "\n", "\r\n"),
		"blank lines":  sample + "\n \n\t\n",
	} {
		if got, err := ParseEnvFile(".env", []byte(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v\n%+v", form, err, got)
		}
	}
}

func TestBadFilesNameTheLineAndNoContent(t *testing.T) {
	for text, want := range map[string]string{
		"A=\"x\ny\"\nB=\"hunter2\n":            ".env:3: the value's quote is not closed",
		"A='hunter2\nB='x'\n":                  ".env:1: the value's quote is not closed",
		"A=`hunter2\n":                         ".env:1: the value's quote is not closed",
		"A=x\\\nhunter2=1\n":                   ".env:1: a quote or backslash leaves it unclear whether the value runs on to line 2",
		"A=x\\\r\nhunter2=1\r\n":               ".env:1: a quote or backslash",
		"A=x'y\n\nhunter2=z'\n":                ".env:1: a quote or backslash",
		"A=x\\ #'\nhunter2=z'\n":               ".env:1: a quote or backslash",
		"A=$(cat\nhunter2=z)\n":                ".env:1: a quote or backslash",
		"A='x\\'\nhunter2=z'\n":                ".env:1: a quote or backslash",
		"A=1\r\nB=x\rhunter2=1\n":              ".env:2: a carriage return",
		"\xff\xfeA\x00=\x001\x00":              ".env is UTF-16",
		"\x00A\x00=\x001":                      ".env is UTF-16",
		"A=" + strings.Repeat("x", MaxEnvFile): ".env is larger than 1 MiB",
	} {
		_, parseErr := ParseEnvFile(".env", []byte(text))
		masked, maskErr := Masker{}.Mask(".env", []byte(text))
		for _, err := range []error{parseErr, maskErr} {
			if !fault.IsInput(err) || !strings.HasPrefix(err.Error(), want) || fault.HintOf(err) == "" ||
				strings.Contains(err.Error()+fault.HintOf(err), "hunter2") || masked.Data != nil {
				t.Errorf("%.40q: %v, want %s", text, err, want)
			}
		}
	}
}

func BenchmarkParseLargest(b *testing.B) {
	for name, line := range map[string]string{"plain": "A=b\n", "unclosed": "A=\\''\n", "escaped": "A='x\\'\n", "nested": "A=$(\n"} {
		data := []byte(strings.Repeat(line, MaxEnvFile/len(line)))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = ParseEnvFile(".env", data)
			}
		})
	}
}
