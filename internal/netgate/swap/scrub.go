package swap

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
)

// pair is a text that a lane must not see, and what it gets instead.
type pair struct{ hidden, shown []byte }

// scrubber replaces each hidden text: the leftmost first, and of those the longest.
type scrubber []pair

// minDisguise keeps out spellings so short that they would turn up by chance.
const minDisguise = 8

// disguises lists a value and the spellings in which origins commonly repeat it.
func disguises(secret Secret) scrubber {
	s := scrubber{{[]byte(secret.Value), []byte(secret.Placeholder)}}
	for _, spell := range []func(string) string{
		inJSON, inJSONWithSlashes, url.QueryEscape, url.PathEscape, strings.ToLower, strings.ToUpper,
		// An origin may keep a Basic login and show it to a later request.
		inBase64(0), inBase64(1), inBase64(2), inURLBase64(0), inURLBase64(1), inURLBase64(2),
		inHex, inUpperHex, html.EscapeString,
	} {
		hidden := spell(secret.Value)
		if len(hidden) >= minDisguise && !slices.ContainsFunc(s, func(p pair) bool { return string(p.hidden) == hidden }) {
			s = append(s, pair{[]byte(hidden), []byte(spell(secret.Placeholder))})
		}
	}
	if part := middle(secret.Value); part != "" {
		s = append(s, pair{[]byte(part), []byte(secret.Placeholder)})
	}
	return s
}

// middle returns the middle half of a long value, or "". Any piece that has
// three quarters of the value holds it, so an origin that cuts the value short
// never leaves the lane with only a few bytes to guess.
//
// Hiding every piece would be worse: through an origin that repeats the lane's
// words, it could extend a known beginning one byte at a time.
func middle(value string) string {
	const minLength = 24
	// The middle of a JSON Web Token is its claims, which other tokens share.
	if len(value) < minLength || strings.HasPrefix(value, "eyJ") {
		return ""
	}
	quarter := len(value) / 4
	return value[quarter : len(value)-quarter]
}

func inHex(s string) string      { return hex.EncodeToString([]byte(s)) }
func inUpperHex(s string) string { return strings.ToUpper(inHex(s)) }

func inURLBase64(offset int) func(string) string {
	return func(s string) string { return strings.NewReplacer("+", "-", "/", "_").Replace(inBase64(offset)(s)) }
}

func inJSON(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return string(quoted[1 : len(quoted)-1])
}

func inJSONWithSlashes(s string) string { return strings.ReplaceAll(inJSON(s), "/", `\/`) }

// inBase64 gives the characters that a text alone decides when offset bytes precede it.
func inBase64(offset int) func(string) string {
	return func(s string) string {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), s...))
		return encoded[(offset*8+5)/6 : (offset+len(s))*8/6]
	}
}

// scrub appends src to dst with every hidden text replaced. Unless src is the
// last of its stream, an end of it that could begin one is returned as held, to
// be put before what comes next.
func (s scrubber) scrub(dst, src []byte, last bool) (out, held []byte) {
	next := make([]int, len(s)) // where each pair is next found, so that src is searched once for each
	for i := range next {
		next[i] = -1
	}
	end := -1
	for at := 0; ; {
		if end < at {
			end = len(src)
			if !last {
				end -= s.undecided(src[at:])
			}
		}
		first := -1
		for i, p := range s {
			if next[i] < at {
				next[i] = len(src)
				if n := bytes.Index(src[at:], p.hidden); n >= 0 {
					next[i] = at + n
				}
			}
			if first < 0 || next[i] < next[first] || next[i] == next[first] && len(p.hidden) > len(s[first].hidden) {
				first = i
			}
		}
		if first < 0 || next[first] >= end {
			return append(dst, src[at:end]...), src[end:]
		}
		dst = append(append(dst, src[at:next[first]]...), s[first].shown...)
		at = next[first] + len(s[first].hidden)
	}
}

// undecided returns the length of the longest end of b that is taken for the
// start of a hidden text.
//
// A lane sees what is held back, in where a reply's chunks end. If that showed
// whether a guess was right so far, then any origin that repeats the lane's words
// would spell the value out. So only the first bytes of a text count, which most
// keys have in common, and the rest of the word is held whatever it is.
func (s scrubber) undecided(b []byte) int {
	const telltale, wordEnds = 3, "\n\r\t \""
	longest := 0
	for _, p := range s {
		ends := wordEnds
		if bytes.ContainsAny(p.hidden, ends) {
			ends = "\n" // which New allows in no value
		}
		word := b[len(b)-min(len(b), len(p.hidden)-1):]
		word = word[bytes.LastIndexAny(word, ends)+1:]
		for ; len(word) > longest; word = word[1:] {
			if bytes.HasPrefix(p.hidden, word[:min(len(word), telltale)]) {
				longest = len(word)
			}
		}
	}
	return longest
}

func (s scrubber) whole(text []byte) []byte {
	out, _ := s.scrub(nil, text, true)
	return out
}
