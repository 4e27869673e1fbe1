package secrets

import (
	"bytes"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// placeholderPrefix and a variable's name make its placeholder.
const placeholderPrefix = "laneward-masked-"

// Masker makes the copy of a .env file that a lane gets. The zero value masks
// every value that is not plainly harmless.
type Masker struct {
	// Visible names the variables whose values are kept.
	Visible []string
	// Replace, if set, is asked first about every variable. The text that it
	// gives stands in for the value, even a visible or harmless one.
	Replace func(name, value string) (string, bool)
}

// Masked is a masked .env file.
type Masked struct {
	Data []byte
	// Names lists, once each and in order, the variables whose values it hides.
	Names []string
}

// Mask masks the .env file called name. Its errors are those of Parse.
//
// Nothing of a masked value is left, not even its length or its quotes, and a
// comment keeps only its "#". Every other byte is kept. That includes the
// names, so a secret written as a name is not hidden.
func (m Masker) Mask(name string, data []byte) (Masked, error) {
	statements, err := split(name, data)
	if err != nil {
		return Masked{}, err
	}
	var (
		out   bytes.Buffer
		names []string
		seen  = map[string]bool{}
	)
	for _, s := range statements {
		text, replaced := m.replace(s.Var)
		hidden := replaced && s.Value != "" && !harmless(s.Name, s.Value)
		switch {
		case replaced && strings.ContainsAny(text, "'\\\r\n\x00"):
			return Masked{}, fault.Input("%s:%d: the lane's value for %s holds a quote, backslash or line end", name, s.Line, s.Name)
		case replaced:
			s.raw = quoteIfNeeded(text)
		case s.Value == "" || slices.Contains(m.Visible, s.Name) || harmless(s.Name, s.Value):
		default:
			s.raw, hidden = placeholderPrefix+s.Name, true
		}
		if hidden && !seen[s.Name] {
			seen[s.Name] = true
			names = append(names, s.Name)
		}
		if s.comment != "" {
			s.comment = "#"
			if s.Name != "" && s.gap == "" {
				s.gap = " " // or the "#" would join a value that has lost its quotes
			}
		}
		out.WriteString(s.head + s.raw + s.gap + s.comment + s.eol)
	}
	return Masked{Data: out.Bytes(), Names: names}, nil
}

func (m Masker) replace(v Var) (string, bool) {
	if m.Replace == nil || v.Name == "" {
		return "", false
	}
	return m.Replace(v.Name, v.Value)
}

// quoteIfNeeded writes text so that every reader takes it literally.
func quoteIfNeeded(text string) string {
	if madeOf(text, nameChars+":/@+=,%?") {
		return text
	}
	return "'" + text + "'"
}
