package registry

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	urlPath  = regexp.MustCompile(`https?://[^/\s",|]+(/[^\s",|]*)`)
	longWord = regexp.MustCompile(`[A-Za-z0-9_=-]{16,}`)
	// wordsOnly matches a name that a person chose: words, each of which may end in a
	// number, as in npm-proxy-eu2.
	wordsOnly = regexp.MustCompile(`^((?:[a-z]*|[A-Z]*|(?:[A-Z][a-z]{2,})+)[0-9]{0,4}([_-]|$))+$`)
)

// MayHoldToken reports whether the path of one of r's URLs has a part that looks
// randomly generated. Some registries put their access token there.
func (r Registry) MayHoldToken() bool {
	text := strings.Join(slices.AppendSeq(slices.Clone(r.Env), maps.Values(r.Files)), "\n")
	return slices.ContainsFunc(urlPath.FindAllStringSubmatch(text, -1), func(match []string) bool { return mayHoldToken(match[1]) })
}

func mayHoldToken(path string) bool {
	return slices.ContainsFunc(longWord.FindAllString(path, -1), func(word string) bool { return !wordsOnly.MatchString(word) })
}
