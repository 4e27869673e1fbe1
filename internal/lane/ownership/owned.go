// Package ownership says which files a lane may change. It parses and matches owned paths
// (owned.go), keeps back the files that run by themselves (protected.go), and spots mistakes
// in what a person types (typed.go). It does no I/O.
package ownership

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/laneward/laneward/internal/util/fault"
)

// Owned lists the paths that a lane may change, relative to the repository's
// root. An entry is a file, a directory with all beneath it, or a glob of
// `*`, `?` and `**`. Brackets are literal, as in app/[id]/page.tsx.
type Owned []string

// ParseOwned returns the canonical form of one entry. An absolute entry must
// lie inside checkout.
func ParseOwned(checkout, entry string) (string, error) {
	clean := path.Clean(entry)
	if path.IsAbs(clean) {
		if rest, ok := strings.CutPrefix(clean+"/", checkout+"/"); ok {
			clean = path.Clean(rest)
		}
	}
	first, _, _ := strings.Cut(clean, "/")
	switch {
	case entry == "":
		return "", fault.Input("an owned path is empty").Hint("--own . owns the whole repository")
	case first == "" || first == "..":
		return "", fault.Input("owned path %q is outside the repository", entry).Hint("give it from the repository's root, such as src/auth")
	case strings.EqualFold(first, ".git"):
		return "", fault.Input("owned path %q is git's own", entry).Hint("a lane owns files; commits stay with you")
	case isGlob(clean) && strings.Contains(clean, "{"):
		return "", fault.Input("owned path %q has braces, which globs here do not", entry).Hint("repeat --own for each alternative")
	case strings.HasSuffix(entry, "/") && isGlob(path.Base(clean)) && path.Base(clean) != "**":
		return clean + "/**", nil // "pkg-*/" means those directories with all beneath them
	}
	return clean, nil
}

// Owns reports whether the lane may change file.
func (o Owned) Owns(file string) bool {
	return slices.ContainsFunc(o, func(entry string) bool {
		return doublestar.MatchUnvalidated(escapeLiterals.Replace(asGlob(entry)), file)
	})
}

// Overlaps reports whether some file, existing or not, is owned by both.
func (o Owned) Overlaps(other Owned) bool {
	for _, a := range o {
		for _, b := range other {
			if pathsIntersect(asGlob(a), asGlob(b)) {
				return true
			}
		}
	}
	return false
}

// escapeLiterals escapes the characters that are special to doublestar and ordinary in an owned path.
var escapeLiterals = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

func isGlob(s string) bool { return strings.ContainsAny(s, "*?") }

// asGlob returns the glob for all that an entry owns. An entry that ends in
// a plain name also owns what lies beneath that name: "src" becomes "src/**".
func asGlob(entry string) string {
	switch {
	case entry == ".":
		return "**"
	case isGlob(path.Base(entry)):
		return entry
	}
	return entry + "/**"
}

// pathsIntersect reports whether some path matches both globs.
func pathsIntersect(a, b string) bool {
	return intersect(strings.Split(a, "/"), strings.Split(b, "/"), "**", namesIntersect)
}

// namesIntersect reports whether some file name matches both globs, which hold no slash.
func namesIntersect(a, b string) bool {
	return intersect([]rune(a), []rune(b), '*', func(x, y rune) bool { return x == y || x == '?' || y == '?' })
}

// intersect reports whether some sequence matches both patterns. The element star
// matches any run of elements. For two other elements, compatible says whether something matches both.
func intersect[T comparable](a, b []T, star T, compatible func(x, y T) bool) bool {
	// can[i][j] answers the question for a[i:] and b[j:].
	can := make([][]bool, len(a)+1)
	for i := len(a); i >= 0; i-- {
		can[i] = make([]bool, len(b)+1)
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == star, moreB && b[j] == star:
				// Either the star ends here, or it takes the other pattern's next element.
				can[i][j] = moreA && can[i+1][j] || moreB && can[i][j+1]
			case moreA && moreB:
				can[i][j] = can[i+1][j+1] && compatible(a[i], b[j])
			default:
				can[i][j] = !moreA && !moreB
			}
		}
	}
	return can[0][0]
}
