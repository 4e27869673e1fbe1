package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var urlPath = lazyregexp.New(`https?://[^/\s",|]+(/[^\s",|]*)`)

// MayHoldToken reports whether the path of one of r's URLs has a part that looks
// randomly generated. Some registries put their access token there.
func (r Registry) MayHoldToken() bool {
	text := strings.Join(slices.AppendSeq(slices.Clone(r.Env), maps.Values(r.Files)), "\n")
	return slices.ContainsFunc(urlPath.FindAllStringSubmatch(text, -1), func(match []string) bool { return rule.MayHoldToken(match[1]) })
}
