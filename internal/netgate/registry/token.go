package registry

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	urlPath = regexp.MustCompile(`https?://[^/\s",|]+(/[^\s",|]*)`)
	longRun = regexp.MustCompile(`[A-Za-z0-9_=-]{16,}`)
	// Names are made of words, with perhaps a number at the end of each, as in npm-proxy-eu2.
	wordsOnly = regexp.MustCompile(`^((?:[a-z]*|[A-Z]*|(?:[A-Z][a-z]{2,})+)[0-9]{0,4}([_-]|$))+$`)
)

// MayHoldToken reports whether the path of one of r's URLs has a part that
// looks generated. Some registries take their access token there.
func (r Registry) MayHoldToken() bool {
	text := strings.Join(slices.AppendSeq(slices.Clone(r.Env), maps.Values(r.Files)), "\n")
	for _, match := range urlPath.FindAllStringSubmatch(text, -1) {
		for _, run := range longRun.FindAllString(match[1], -1) {
			if !wordsOnly.MatchString(run) {
				return true
			}
		}
	}
	return false
}
