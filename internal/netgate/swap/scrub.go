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

// A replacement is a text that a lane must not see, and the text that it sees instead.
type replacement struct{ hidden, shown []byte }

// A scrubber replaces hidden texts. Where matches overlap, it takes the leftmost, and
// among those the longest.
type scrubber []replacement

// minEncodedLength excludes encodings so short that they would match by chance.
const minEncodedLength = 8

// scrubberFor returns a scrubber for a secret's value, and for the encodings in which
// origins commonly echo it.
func scrubberFor(secret Secret) scrubber {
	s := scrubber{{[]byte(secret.Value), []byte(secret.Placeholder)}}
	for _, encode := range []func(string) string{
		inJSON, inJSONWithSlashes, url.QueryEscape, url.PathEscape, strings.ToLower, strings.ToUpper,
		// An origin may keep a Basic login and show it to a later request.
		inBase64(0), inBase64(1), inBase64(2), inURLBase64(0), inURLBase64(1), inURLBase64(2),
		inHex, inUpperHex, html.EscapeString,
	} {
		hidden := encode(secret.Value)
		if len(hidden) >= minEncodedLength && !slices.ContainsFunc(s, func(p replacement) bool { return string(p.hidden) == hidden }) {
			s = append(s, replacement{[]byte(hidden), []byte(encode(secret.Placeholder))})
		}
	}
	if part := middleHalf(secret.Value); part != "" {
		s = append(s, replacement{[]byte(part), []byte(secret.Placeholder)})
	}
	return s
}

// middleHalf returns the middle half of a long value, or "". Every substring that has
// three quarters of the value contains it. Hiding it therefore ensures that an origin
// which truncates the value never leaves the lane with only a few bytes to guess.
//
// Hiding every substring would be worse. Through an origin that echoes its input, the
// lane could then extend a known prefix one byte at a time, and see which guess gets
// hidden.
func middleHalf(value string) string {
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

// inBase64 returns a function that encodes a text as it appears in base64 after offset
// other bytes. It leaves out the first and last characters if they also depend on the
// neighbouring bytes.
func inBase64(offset int) func(string) string {
	return func(s string) string {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), s...))
		return encoded[(offset*8+5)/6 : (offset+len(s))*8/6]
	}
}

// scrub appends src to dst with every hidden text replaced. If src ends in what could
// be the start of a hidden text, and last is false, that suffix is returned as held.
// The caller puts it in front of the stream's next chunk.
func (s scrubber) scrub(dst, src []byte, last bool) (out, held []byte) {
	next := make([]int, len(s)) // the next match of each replacement, cached so that src is searched once for each
	for i := range next {
		next[i] = -1
	}
	end := -1 // where the held suffix starts
	for at := 0; ; {
		if end < at {
			end = len(src)
			if !last {
				end -= s.holdBackLength(src[at:])
			}
		}
		first := -1 // the replacement that matches first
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
		dst = append(dst, src[at:next[first]]...)
		dst = append(dst, s[first].shown...)
		at = next[first] + len(s[first].hidden)
	}
}

// holdBackLength returns the length of the longest suffix of b that may be the start
// of a hidden text.
//
// The lane can tell what was held back from where a reply's chunks end. If only exact
// prefixes were held, it could send guesses to an origin that echoes them, and learn
// the value byte by byte. So only the first few bytes are compared, which most keys
// have in common, and the rest of the word is held back whether it matches or not.
func (s scrubber) holdBackLength(b []byte) int {
	const (
		comparedBytes = 3
		wordEnds      = "\n\r\t \""
	)
	longest := 0
	for _, p := range s {
		ends := wordEnds
		if bytes.ContainsAny(p.hidden, ends) {
			ends = "\n" // New refuses a value that contains one
		}
		word := b[len(b)-min(len(b), len(p.hidden)-1):]
		word = word[bytes.LastIndexAny(word, ends)+1:]
		for ; len(word) > longest; word = word[1:] {
			if bytes.HasPrefix(p.hidden, word[:min(len(word), comparedBytes)]) {
				longest = len(word)
			}
		}
	}
	return longest
}

// scrubAll scrubs a complete text, and holds nothing back.
func (s scrubber) scrubAll(text []byte) []byte {
	out, _ := s.scrub(nil, text, true)
	return out
}
