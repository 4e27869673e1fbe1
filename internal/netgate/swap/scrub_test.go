package swap

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestEncodedValuesAreScrubbed(t *testing.T) {
	for given, want := range map[string]string{
		`sk-Made/up+5e1f0c7a9b3d42e8\u0026a6c1`:  placeholder,
		`sk-Made\/up+5e1f0c7a9b3d42e8\u0026a6c1`: placeholder,
		"sk-Made%2Fup%2B5e1f0c7a9b3d42e8%26a6c1": placeholder,
		"sk-Made%2Fup+5e1f0c7a9b3d42e8&a6c1":     placeholder,
		strings.ToLower(value):                   placeholder,
		strings.ToUpper(value):                   strings.ToUpper(placeholder),
		fmt.Sprintf("%x", value):                 fmt.Sprintf("%x", placeholder),
		fmt.Sprintf("%X", value):                 fmt.Sprintf("%X", placeholder),
		html.EscapeString(value):                 placeholder,
		value[1 : len(value)-1]:                  "k-Made/" + placeholder + "2e8&a6c",
		// Scrubbing must not reveal that a guessed prefix is right, or the lane could learn
		// the value byte by byte.
		value[:16]: value[:16],
	} {
		equal(t, string(scrubberFor(bound).scrubAll([]byte(given))), want)
	}
	equal(t, len(scrubberFor(Secret{Value: "a/B", Placeholder: placeholder})), 1)
}

func TestHeldBytesDoNotRevealARightGuess(t *testing.T) {
	for text, want := range map[string]string{
		"right: sk-Made/u": "sk-Made/u",
		"wrong: sk-Mxxxxx": "sk-Mxxxxx",
		"yes":              "s",
		"skip":             "",
		"sk-Made/u\n":      "",
		`{"a":"sk-Made"}`:  "",
	} {
		_, held := scrubberFor(bound).scrub(nil, []byte(text), false)
		equal(t, string(held), want)
	}
}

// Wherever a stream is split, the result must equal that of strings.Replacer on the
// whole text. The small alphabet makes secrets overlap themselves and each other.
func TestScrubOfAnyCutStream(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(most int) []byte {
		b := make([]byte, 1+random.IntN(most))
		for i := range b {
			b[i] = "aaabbb "[random.IntN(7)]
		}
		return b
	}
	for range 20000 {
		var s scrubber
		for i := range 1 + random.IntN(3) {
			s = append(s, replacement{word(6), []byte{'<', "123"[i], '>'}})
		}
		var pairs []string
		for _, p := range slices.SortedStableFunc(slices.Values(s), func(a, b replacement) int { return cmp.Compare(len(b.hidden), len(a.hidden)) }) {
			pairs = append(pairs, string(p.hidden), string(p.shown))
		}

		var in, out, held []byte
		longest := len(pairs[0])
		for range random.IntN(8) {
			piece := word(8)
			in = append(in, piece...)
			out, held = s.scrub(out, slices.Concat(held, piece), false)
			if len(held) >= longest {
				t.Fatalf("%q held %q of %q", pairs, held, in)
			}
		}
		out, _ = s.scrub(out, held, true)
		if want := strings.NewReplacer(pairs...).Replace(string(in)); string(out) != want {
			t.Fatalf("%q made %q of %q, want %q", pairs, out, in, want)
		}
	}
}

func BenchmarkScrub(b *testing.B) {
	text := strings.Repeat(`{"name": "some-package", "version": "1.2.3", "keywords": ["sandbox", "swap"]}`, 1<<14)
	s := scrubberFor(bound)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_, _ = io.Copy(io.Discard, s.scrubStream(strings.NewReader(text)))
	}
}
