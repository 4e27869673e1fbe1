package secrets

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/textfile"
)

// MaxEnvFile is the size in bytes of the largest .env file that is read.
const MaxEnvFile = 1 << 20

// otherExtensions mark files such as .env.js, which are named like a .env file but
// hold code, another format, ciphertext or an editor's swap data.
var otherExtensions = strings.Fields(`.js .cjs .mjs .ts .php .py .json .toml .yaml .yml .md .age .asc .enc .gpg .swo .swp`)

// IsEnvFile reports whether a file's base name is .env or .env.SOMETHING, in
// any letter case.
func IsEnvFile(base string) bool {
	base = strings.ToLower(base)
	return base == ".env" || strings.HasPrefix(base, ".env.") && !slices.Contains(otherExtensions, path.Ext(base))
}

// IsTemplate reports whether a file's base name is that of a .env file written
// as documentation, such as .env.example or .env.local.sample.
func IsTemplate(base string) bool {
	return IsEnvFile(base) && hasAnySuffix(strings.ToLower(base), []string{".example", ".sample", ".template", ".dist"})
}

// ReadEnvFile returns the content of a .env file. It stops one byte after
// MaxEnvFile, which is enough for ParseEnvFile to refuse the file. It returns nil for
// anything but a regular file, such as a Python virtual environment named .env.
func ReadEnvFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxEnvFile+1))
}

// Var is one assignment in a .env file.
type Var struct {
	Name, Value string
	Line        int
}

// ParseEnvFile returns the assignments of a .env file, in order and with any duplicates.
// name is the file's name, for errors. ParseEnvFile does not expand variables, and passes
// over any other line, such as "set -a". Its errors give the file and line, never the content.
func ParseEnvFile(name string, data []byte) ([]Var, error) {
	statements, err := splitStatements(name, data)
	if err != nil {
		return nil, err
	}
	var vars []Var
	for _, s := range statements {
		if s.Name != "" {
			vars = append(vars, s.Var)
		}
	}
	return vars, nil
}

// A statement is a blank line, a comment, an assignment or a stray line. Joining head,
// raw, gap, comment and eol gives its exact text in the file.
type statement struct {
	Var            // only Line is set unless this is an assignment
	stray   bool   // it is none of the others, and may be a command or part of a secret
	head    string // everything before the value, as in "export NAME="
	raw     string // the value as written, quotes included
	gap     string // the blanks after the value
	comment string // from the "#" to the end of the line
	eol     string // the line ending
}

func (s statement) size() int {
	return len(s.head) + len(s.raw) + len(s.gap) + len(s.comment) + len(s.eol)
}

const (
	blanks    = " \t"
	nameChars = wordChars + ".-"
)

// splitStatements splits a .env file into statements.
//
// The format has no standard: shells and dotenv libraries disagree on where some
// quoted values end. Masking keeps names and hides values, so a line that we read
// as an assignment, but another parser reads as part of a value, could leak a
// secret as a "name". splitStatements refuses a file with such a line, or calls the
// line stray if it may continue a stray one.
func splitStatements(name string, data []byte) ([]statement, error) {
	if err := checkText(name, data); err != nil {
		return nil, err
	}
	var (
		statements []statement
		text       = string(data)
		line       = 1
		// valueEnd is the furthest offset at which any of those parsers ends the
		// latest value, which starts on valueLine.
		valueEnd, valueLine int
		// shellReads turns false after a quote that never closes, where a shell would stop.
		shellReads = true
		// strayEnd is the offset at which a shell ends the latest stray line.
		strayEnd int
		previous statement
	)
	for offset := 0; offset < len(text); {
		s, closed := readStatement(text[offset:])
		if !closed {
			return nil, fault.Input("%s:%d: the value's quote is not closed", name, line).Hint("end the value with the quote that it starts with")
		}
		if s.Name != "" && (offset < strayEnd || s.mayContinue(previous)) {
			s.Var, s.stray = Var{}, true
		}
		if s.stray && shellReads && offset >= max(strayEnd, valueEnd) {
			var n int
			n, shellReads = shellLength(text[offset:])
			strayEnd = offset + n
		}
		s.Line, previous = line, s
		if s.Name != "" {
			if offset < valueEnd {
				return nil, fault.Input("%s:%d: a quote or backslash leaves it unclear whether the value runs on to line %d", name, valueLine, line).
					Hint("put the value in quotes of a kind that it does not contain, and double a final backslash")
			}
			start := offset + len(s.head)
			valueEnd, valueLine = start+dotenvLibraryLength(text[start:]), line
			if shellReads {
				var n int
				n, shellReads = shellLength(text[start:])
				valueEnd = max(valueEnd, start+n)
			}
		}
		statements = append(statements, s)
		line += strings.Count(s.raw, "\n") + 1
		offset += s.size()
	}
	return statements, nil
}

// checkText refuses a file that is too large, is UTF-16 or binary, or has a lone carriage return.
func checkText(name string, data []byte) error {
	if len(data) > MaxEnvFile {
		return fault.Input("%s is larger than %d MiB", name, MaxEnvFile>>20).
			Hint("move large values into files of their own")
	}
	text := string(data)
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || strings.ContainsRune(text, 0) {
		return fault.Input("%s is UTF-16 or binary, not UTF-8 text", name).Hint("save it as UTF-8")
	}
	if before, _, found := strings.Cut(strings.ReplaceAll(text, "\r\n", "\n"), "\r"); found {
		return fault.Input("%s:%d: a carriage return without a line feed", name, strings.Count(before, "\n")+1).
			Hint("save the file with LF or CRLF line ends")
	}
	return nil
}

var (
	shellCommand = lazyregexp.New(`^\s*(set|source|\.|unset|export|eval|if|then|else|elif|fi)(\s[^<]*)?$`)
	// usualName is in one letter case, which a line of base64 hardly ever is.
	usualName = lazyregexp.New(`^([A-Z][A-Z0-9_]*|[a-z][a-z_.]*)$`)
)

// mayContinue reports whether the assignment s could be more of the stray line before
// it, as the last line of an unquoted key is, which ends in "=".
func (s statement) mayContinue(previous statement) bool {
	if !previous.stray || shellCommand.MatchString(previous.head) {
		return false
	}
	endsInPadding := strings.Trim(s.Value, "=") == "" && !strings.Contains(s.Name, "_")
	return endsInPadding || !usualName.MatchString(s.Name)
}

// readStatement reads the statement at the start of text. closed is false if its value
// opens a quote and does not close it.
func readStatement(text string) (s statement, closed bool) {
	// Joining two files leaves a byte order mark at the start of a later line.
	rest := strings.TrimLeft(textfile.TrimBOM(text), blanks)
	s.head = text[:len(text)-len(rest)]
	if !atEndOfStatement(rest) {
		var ok bool
		if s.Name, rest, ok = cutName(rest); !ok {
			line := restOfLine(text)
			return statement{stray: true, head: line, eol: lineEnding(text[len(line):])}, true
		}
		s.head = text[:len(text)-len(rest)]
		if s.raw, s.Value, ok = readValue(rest); !ok {
			return s, false
		}
		rest = rest[len(s.raw):]
	}
	tail := restOfLine(rest)
	s.comment = strings.TrimLeft(tail, blanks)
	s.gap = tail[:len(tail)-len(s.comment)]
	s.eol = lineEnding(rest[len(tail):])
	return s, true
}

// lineEnding returns the line ending that text starts with, or "" at the end of the file.
func lineEnding(text string) string { return text[:strings.IndexByte(text, '\n')+1] }

// cutName reads "NAME=", "export NAME = " or "NAME: " and returns what follows.
func cutName(text string) (name, rest string, ok bool) {
	if after, found := strings.CutPrefix(text, "export"); found {
		if next := strings.TrimLeft(after, blanks); next != after && !strings.HasPrefix(next, "=") {
			text = next
		}
	}
	rest = strings.TrimLeft(text, nameChars)
	name = text[:len(text)-len(rest)]
	rest = strings.TrimLeft(rest, blanks)
	if name == "" || rest == "" {
		return "", "", false
	}
	separator, rest := rest[0], rest[1:]
	value := strings.TrimLeft(rest, blanks)
	spaced := value != rest
	empty := atEndOfStatement(value)
	switch {
	case separator == '=' && restOfLine(rest) == "=":
		// "abc==" is the last line of unquoted base64, so the "name" is part of a secret.
		return "", "", false
	case separator == '=' && spaced && empty:
		// Keep the blanks, so that the "#" of "NAME= #note" stays apart from the "=".
		return name, rest, true
	case separator == '=', separator == ':' && spaced && !empty:
		return name, value, true
	}
	return "", "", false
}

// restOfLine returns text up to its first line end.
func restOfLine(text string) string {
	if i := strings.IndexAny(text, "\r\n"); i >= 0 {
		return text[:i]
	}
	return text
}

// atEndOfStatement reports whether only blanks and a comment are left on the first line of text.
func atEndOfStatement(text string) bool {
	text = strings.TrimLeft(text, blanks)
	return text == "" || strings.IndexByte("#\r\n", text[0]) >= 0
}
