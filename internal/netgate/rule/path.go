package rule

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const (
	maxPath = 1024 // of an entry
	// maxDecodings is how many servers in a row may each decode a path before it counts as unreadable.
	maxDecodings = 4
)

var percentEscape = lazyregexp.New(`%[0-9a-fA-F]{2}`)

// parsePath returns the canonical spelling of what follows an entry's host. It is ""
// for the whole host. Its errors do not quote the path, which may hold a token.
func parsePath(raw string) (string, error) {
	switch {
	case raw == "" || raw == "/":
		return "", nil
	case len(raw) > maxPath:
		return "", fault.Input("its path is longer than %d bytes", maxPath).Hint("write the path's first segments, which allow all beneath them")
	case strings.ContainsAny(raw, "?#"):
		return "", fault.Input("it has a query or a fragment").Hint("end the entry with its path, which allows any query")
	case strings.Contains(raw, "*"):
		return "", fault.Input("its path has a wildcard").Hint("leave the * out: /our-org/ allows every path beneath it")
	case strings.Contains(raw, ","):
		return "", fault.Input("its path has a comma").Hint("give each host an entry of its own, or end the path before that segment")
	}
	u, err := url.ParseRequestURI(raw)
	if err != nil {
		return "", fault.Input("its path cannot be read").Hint("write a %% that is part of a name as %%25")
	}
	path := upperEscapes(u.EscapedPath())
	if len(path) > maxPath || strings.Contains(path, "//") || mayClimb(path) {
		return "", fault.Input("its path has an empty segment, or one that can stand for . or ..").Hint("write the path as the server knows it")
	}
	return path, nil
}

// allowsPath reports whether an escaped path is r's, or lies beneath it however the
// server reads it.
//
// Paths are compared as they are sent, without decoding, since servers disagree on
// whether %2F separates segments. It cannot know of a server that serves a query
// parameter or a link beneath r's path from somewhere else.
func (r Rule) allowsPath(path string) bool {
	if r.Path == "" {
		return true
	}
	rest, isBeneath := strings.CutPrefix(upperEscapes(path), r.Path)
	wholeSegments := rest == "" || rest[0] == '/' || strings.HasSuffix(r.Path, "/")
	return isBeneath && wholeSegments && !mayClimb(rest)
}

// upperEscapes rewrites %2f as %2F, which means the same to every server.
func upperEscapes(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	return percentEscape.ReplaceAllStringFunc(path, strings.ToUpper)
}

// mayClimb reports whether some server could find a dot segment in an escaped path.
// A proxy and the server behind it may each decode the path, so this does too.
func mayClimb(path string) bool {
	for range maxDecodings {
		path = norm.NFKC.String(path) // a full-width dot or slash becomes the plain one
		if hasDotSegment(path) {
			return true
		}
		decoded := decodeOnce(path)
		if decoded == path {
			return false
		}
		path = decoded
	}
	return true
}

// decodeOnce decodes as a lenient server does, which keeps a stray % and goes on.
func decodeOnce(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	return percentEscape.ReplaceAllStringFunc(path, func(escape string) string {
		decoded, _ := url.PathUnescape(escape) // the pattern matches only valid escapes
		return decoded
	})
}

// hasDotSegment reports whether path has a segment of dots, in any spelling that a
// known server accepts.
func hasDotSegment(path string) bool {
	// Overlong UTF-8 and IIS's %u002e can spell a dot, and a server may drop control characters.
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) || strings.Contains(strings.ToLower(path), "%u") {
		return true
	}
	// Windows separates with \, and Java servers end a segment's name at a semicolon.
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(`/\;?#`, r) }) {
		if strings.Contains(segment, ".") && consistsOf(segment, ". +") {
			return true
		}
	}
	return false
}
