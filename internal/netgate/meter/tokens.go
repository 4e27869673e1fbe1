package meter

import (
	"strconv"
	"strings"
)

// Tokens are those of one or more calls. Input includes Cached, which the API read from its cache.
type Tokens struct{ Input, Output, Cached int64 }

const (
	// maxFigure bounds one number of a reply, and maxTotal any sum. Thousands of such sums
	// can be added without an overflow.
	maxFigure = 1 << 32
	maxTotal  = 1 << 48

	maxModels     = 32
	maxNameLength = 80
	// otherModels has the tokens of the models beyond maxModels.
	otherModels = "other"
	// unknownModel has those of the turns in which neither side named one.
	unknownModel = "unknown"
)

func sum(a, b int64) int64 { return min(a+b, maxTotal) }

func (t Tokens) spent() int64 { return t.Input + t.Output }

func (t Tokens) plus(more Tokens) Tokens {
	return Tokens{Input: sum(t.Input, more.Input), Output: sum(t.Output, more.Output), Cached: sum(t.Cached, more.Cached)}
}

// beyond returns by how much each number of t exceeds that of other.
func (t Tokens) beyond(other Tokens) Tokens {
	return Tokens{Input: max(t.Input-other.Input, 0), Output: max(t.Output-other.Output, 0), Cached: max(t.Cached-other.Cached, 0)}
}

// addTo adds tokens to those of a model, and keeps the number of models bounded.
func addTo(byModel map[string]Tokens, model string, more Tokens) {
	if _, known := byModel[model]; !known && len(byModel) >= maxModels {
		model = otherModels
	}
	byModel[model] = byModel[model].plus(more)
}

// figure returns a JSON number as a count. Anything else, and a negative number, is 0.
func figure(text []byte) int64 {
	n, _ := strconv.ParseFloat(string(text), 64) // infinite if it is out of range
	if n > 0 {
		return int64(min(n, maxFigure))
	}
	return 0
}

// modelName makes a name short and safe to print. It keeps the end of a long one, where
// a resource name such as an ARN has the model.
func modelName(name string) string {
	name = name[max(len(name)-maxNameLength, 0):]
	return strings.Map(func(r rune) rune {
		isAlphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if isAlphanumeric || strings.ContainsRune(".-:/@", r) {
			return r
		}
		return '_'
	}, name)
}
