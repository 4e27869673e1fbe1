package compose

import (
	"fmt"
	"maps"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// unknown stands in a text for a variable that has no value. Compose would put
// nothing there, which makes a wrong password or address look like a right one.
const unknown = "\uffff"

// maxValueBytes limits a value once its variables are filled in, since each may repeat a long one.
const maxValueBytes = 32 << 10

func isKnown(text string) bool { return !strings.Contains(text, unknown) }

func knownValues(values map[string]string) map[string]string {
	known := maps.Clone(values)
	maps.DeleteFunc(known, func(_, value string) bool { return !isKnown(value) })
	return known
}

// An interpolator fills in Compose's variables from values alone.
type interpolator struct {
	values map[string]string
	unset  []string // the variables that had no value
	err    error    // about a text that Compose would refuse
}

var (
	variableName = lazyregexp.New(`^[A-Za-z_]\w*`)
	// braced matches what stands in ${...}: a name, then perhaps an operator and its word.
	braced = lazyregexp.New(`(?s)^([A-Za-z_]\w*)(?:(:?[-+?])(.*))?$`)
)

// expand replaces $NAME, ${NAME}, ${NAME:-default} and the like, and turns $$ into $.
func (in *interpolator) expand(text string) string {
	var result strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		result.WriteString(before)
		if !found {
			return result.String()
		}
		if result.Len()+len(after) > maxValueBytes {
			in.err = fmt.Errorf("a value with variables is over the limit of %d KiB", maxValueBytes>>10)
			return unknown
		}
		value, rest := in.variable(after)
		result.WriteString(value)
		text = rest
	}
}

// variable reads what follows a dollar sign. It returns its value and the rest of the text.
func (in *interpolator) variable(text string) (value, rest string) {
	if name := variableName.FindString(text); name != "" {
		return in.lookup(name, "", ""), text[len(name):]
	}
	if !strings.HasPrefix(text, "{") {
		return "$", strings.TrimPrefix(text, "$")
	}
	inside, rest := cutBraces(text)
	parts := braced.FindStringSubmatch(inside)
	if parts == nil {
		in.err = fmt.Errorf("%.40q is not a valid variable", "$"+text)
		return unknown, ""
	}
	return in.lookup(parts[1], parts[2], parts[3]), rest
}

// cutBraces returns what is inside the braces that text starts with, and what follows.
// Both are empty if the braces never close.
func cutBraces(text string) (inside, rest string) {
	depth := 0
	for i, c := range text {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return text[1:i], text[i+1:]
		}
	}
	return "", ""
}

func (in *interpolator) lookup(name, operator, word string) string {
	value, isSet := in.values[name]
	operator, emptyIsUnset := strings.CutPrefix(operator, ":")
	if !isKnown(value) || emptyIsUnset && value == "" {
		isSet = false
	}
	switch {
	case operator == "+" && isSet, operator == "-" && !isSet:
		return in.expand(word)
	case operator == "+":
		return ""
	case isSet:
		return value
	}
	in.unset = append(in.unset, name)
	return unknown
}
