package secrets

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

// MaxEnvFile is the size in bytes of the largest .env file that is read.
const MaxEnvFile = 1 << 20

// otherFormats end the names of files that start like a .env file and are
// code, documents, ciphertext or an editor's swap file.
var otherFormats = strings.Fields(`.js .cjs .mjs .ts .php .py .json .toml .yaml .yml .md .age .asc .enc .gpg .swo .swp`)

// IsEnvFile reports whether a file's base name is .env or .env.SOMETHING, in
// any letter case.
func IsEnvFile(base string) bool {
	base = strings.ToLower(base)
	return base == ".env" || strings.HasPrefix(base, ".env.") && !slices.Contains(otherFormats, path.Ext(base))
}

// IsTemplate reports whether a file's base name is that of a .env file written
// as documentation, such as .env.example or .env.local.sample.
func IsTemplate(base string) bool {
	return IsEnvFile(base) && hasAnySuffix(strings.ToLower(base), []string{".example", ".sample", ".template", ".dist"})
}

// Var is one assignment in a .env file.
type Var struct {
	Name, Value string
	Line        int
}

// Parse returns the assignments of the .env file called name, in order and
// with any duplicates. It expands nothing. Its errors give the file and line,
// never the content.
func Parse(name string, data []byte) ([]Var, error) {
	statements, err := split(name, data)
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

// statement is a blank line, a comment or an assignment. Its five strings
// joined are its text in the file.
type statement struct {
	Var            // zero unless this is an assignment
	head    string // all that comes before the value
	raw     string // the value as written, quotes included
	gap     string
	comment string // from the "#"
	eol     string
}

func (s statement) size() int {
	return len(s.head) + len(s.raw) + len(s.gap) + len(s.comment) + len(s.eol)
}

const (
	blanks    = " \t"
	nameChars = wordChars + ".-"
)

// split cuts a .env file into statements.
//
// There is no standard, and a name is kept where a value is masked. So split
// refuses a file in which a line is an assignment to one common reader and the
// inside of a value to another.
func split(name string, data []byte) ([]statement, error) {
	if err := checkText(name, data); err != nil {
		return nil, err
	}
	var (
		statements []statement
		text       = string(data)
		line       = 1
		// Some reader takes the text up to reach as the value on line reachLine.
		reach, reachLine int
		// A shell gives up at a quote that never closes.
		shellReads = true
	)
	for at := 0; at < len(text); {
		s, problem := readStatement(text[at:])
		if problem != nil {
			return nil, fault.Input("%s:%d: %s", name, line, problem.cause).Hint("%s", problem.fix)
		}
		if s.Name != "" {
			if at < reach {
				return nil, fault.Input("%s:%d: a quote or backslash leaves it unclear whether the value runs on to line %d", name, reachLine, line).
					Hint("put the value in quotes of a kind that it does not contain, and double a final backslash")
			}
			start := at + len(s.head)
			s.Line, reachLine = line, line
			reach = start + longestQuoted(text[start:])
			if shellReads {
				var n int
				n, shellReads = shellLength(text[start:])
				reach = max(reach, start+n)
			}
		}
		statements = append(statements, s)
		line += strings.Count(s.raw, "\n") + 1
		at += s.size()
	}
	return statements, nil
}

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

// problem is what is wrong with a statement, in words that do not quote it.
type problem struct{ cause, fix string }

// readStatement reads the statement at the start of text.
func readStatement(text string) (statement, *problem) {
	var s statement
	// Joining two files leaves a byte order mark at the start of a later line.
	rest := strings.TrimLeft(textfile.TrimBOM(text), blanks)
	s.head = text[:len(text)-len(rest)]
	if !endsStatement(rest) {
		var ok bool
		if s.Name, rest, ok = cutName(rest); !ok {
			return s, &problem{"expected NAME=VALUE", "start a comment with #, and put a value of several lines in quotes"}
		}
		s.head = text[:len(text)-len(rest)]
		if s.raw, s.Value, ok = readValue(rest); !ok {
			return s, &problem{"the value's quote is not closed", "end the value with the quote that it starts with"}
		}
		rest = rest[len(s.raw):]
	}
	tail := restOfLine(rest)
	s.comment = strings.TrimLeft(tail, blanks)
	s.gap = tail[:len(tail)-len(s.comment)]
	rest = rest[len(tail):]
	s.eol = rest[:strings.IndexByte(rest, '\n')+1]
	return s, nil
}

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
	spaced, empty := value != rest, endsStatement(value)
	switch {
	case separator == '=' && restOfLine(rest) == "=":
		// The end of some base64 that lost its quotes: the name is the secret.
		return "", "", false
	case separator == '=' && spaced && empty:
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

// endsStatement reports whether text's first line holds at most a comment.
func endsStatement(text string) bool {
	text = strings.TrimLeft(text, blanks)
	return text == "" || strings.IndexByte("#\r\n", text[0]) >= 0
}
