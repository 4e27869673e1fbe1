package secrets

import (
	"bytes"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// A masked value is replaced by maskPrefix and the variable's name.
const maskPrefix = "laneward-masked-"

// Masker makes the copy of a .env file that a lane gets. The zero value masks
// every value that is not plainly harmless.
type Masker struct {
	// Visible names the variables whose values are kept.
	Visible []string
	// Committed has the assignments of the repository's committed .env files and templates.
	// A lane can read those anyway, so a variable that has the same value there is kept.
	Committed Assignments
	// Replace, if set, is called first for every variable. If it returns true, its text
	// replaces the value, even a visible or harmless one.
	Replace func(name, value string) (string, bool)
}

// Assignments is a set of variables with their values.
type Assignments map[[2]string]bool

// Add adds the assignments of a .env file. It adds none if the file cannot be parsed.
func (a Assignments) Add(data []byte) {
	vars, _ := ParseEnvFile("", data)
	for _, v := range vars {
		a[[2]string{v.Name, v.Value}] = true
	}
}

// Has reports whether the set has v's name with v's value.
func (a Assignments) Has(v Var) bool { return a[[2]string{v.Name, v.Value}] }

// Masked is a masked .env file.
type Masked struct {
	Data []byte
	// Names are the variables whose values were hidden, in order and without duplicates.
	Names []string
	// Real are the hidden variables that are probably real secrets.
	Real []Var
	// LeftOut are the numbers of the lines that are not assignments, such as "set -a". They are blank in Data.
	LeftOut []int
}

// Mask masks the content of a .env file. name is the file's name, for errors, which
// are like those of ParseEnvFile.
//
// Nothing of a masked value is left, not even its length or its quotes, and a
// comment keeps only its "#". Every other byte of an assignment is kept. That includes
// the names, so a secret written as a name is not hidden.
func (m Masker) Mask(name string, data []byte) (Masked, error) {
	statements, err := splitStatements(name, data)
	if err != nil {
		return Masked{}, err
	}
	var (
		out     bytes.Buffer
		result  Masked
		seen    = map[string]bool{}
		defined = map[string]bool{}
	)
	for _, s := range statements {
		if s.stray {
			result.LeftOut = append(result.LeftOut, s.Line)
			out.WriteString(s.eol)
			continue
		}
		public := s.Value == "" || m.Committed.Has(s.Var) || isHarmless(s.Name, withBraces(s.Value, defined))
		defined[s.Name] = true
		text, replaced := m.replace(s.Var)
		hidden := replaced && !public
		switch {
		case replaced && strings.ContainsAny(text, "'\\\r\n\x00"):
			return Masked{}, fault.Input("%s:%d: the lane's value for %s holds a quote, backslash or line end", name, s.Line, s.Name)
		case replaced:
			s.raw = quoteIfNeeded(text)
		case public || slices.Contains(m.Visible, s.Name):
			// The value is kept.
		default:
			s.raw = maskPrefix + s.Name
			hidden = true
		}
		if hidden && LooksReal(s.Var) {
			result.Real = append(result.Real, s.Var)
		}
		if hidden && !seen[s.Name] {
			seen[s.Name] = true
			result.Names = append(result.Names, s.Name)
		}
		if s.comment != "" {
			s.comment = "#"
			if s.Name != "" && s.gap == "" {
				s.gap = " " // otherwise the "#" would become part of a value that has lost its quotes
			}
		}
		out.WriteString(s.head + s.raw + s.gap + s.comment + s.eol)
	}
	result.Data = out.Bytes()
	return result, nil
}

func (m Masker) replace(v Var) (string, bool) {
	if m.Replace == nil || v.Name == "" {
		return "", false
	}
	return m.Replace(v.Name, v.Value)
}

// quoteIfNeeded quotes text if a shell or a dotenv library might not take it literally.
func quoteIfNeeded(text string) string {
	if consistsOf(text, nameChars+":/@+=,%?") {
		return text
	}
	return "'" + text + "'"
}
