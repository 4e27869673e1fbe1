package rule

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var (
	longWord = lazyregexp.New(`[A-Za-z0-9_=-]{16,}`)
	// wordsOnly matches a name that a person chose: words, each of which may end in a
	// number, as in npm-proxy-eu2.
	wordsOnly = lazyregexp.New(`^((?:[a-z]*|[A-Z]*|(?:[A-Z][a-z]{2,})+)[0-9]{0,4}([_-]|$))+$`)
)

// MayHoldToken reports whether a path has a part that looks randomly generated. Some
// registries put their access token there.
func MayHoldToken(path string) bool {
	return slices.ContainsFunc(longWord.FindAllString(path, -1), func(word string) bool { return !wordsOnly.MatchString(word) })
}

// WithoutToken returns req as it may be logged and shown. If a segment of its path may
// hold a token, a * stands for that segment and the rest.
func (req Request) WithoutToken() Request {
	segments := strings.SplitAfter(req.Path, "/")
	if i := slices.IndexFunc(segments, MayHoldToken); i >= 0 {
		req.Path = strings.Join(segments[:i], "") + "*"
	}
	return req
}
