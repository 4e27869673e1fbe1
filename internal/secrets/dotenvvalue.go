package secrets

import "strings"

const quotes = "\"'`"

var unescape = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\\`, `\`)

// readValue reads the value at the start of text. raw is the value as written, and
// value has its quotes and escapes resolved. ok is false if a quote is not closed.
func readValue(text string) (raw, value string, ok bool) {
	if !startsWithQuote(text) {
		raw = trimComment(restOfLine(text), 0)
		return raw, raw, true
	}
	// Where the value ends depends on whether a backslash escapes a quote. Usually it
	// does so only inside double quotes. Try the usual reading first, then the other.
	quote := text[0]
	usual := escapedLength(text)
	other := strings.IndexByte(text[1:], quote) + 2
	if quote != '"' {
		usual, other = other, usual
	}
	for _, n := range []int{usual, other} {
		closed := n >= 2
		if !closed || !atEndOfStatement(text[n:]) {
			continue
		}
		value = strings.ReplaceAll(text[1:n-1], "\r\n", "\n")
		if quote == '"' {
			value = unescape.Replace(value)
		}
		return text[:n], value, true
	}
	// If more text follows the closing quote, as in "{"a":1}", the quotes are part of the value.
	if line := restOfLine(text); usual >= 2 && usual <= len(line) {
		raw = trimComment(line, usual)
		return raw, raw, true
	}
	return "", "", false
}

func startsWithQuote(text string) bool { return text != "" && strings.IndexByte(quotes, text[0]) >= 0 }

// trimComment returns line without trailing blanks, and without a comment that
// starts after the index from. A "#" starts a comment only after a blank.
func trimComment(line string, from int) string {
	for i := from + 1; i < len(line); i++ {
		if line[i] == '#' && isBlank(line[i-1]) {
			line = line[:i]
			break
		}
	}
	return strings.TrimRight(line, blanks)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// escapedLength returns the length of the quoted string at the start of text, with
// its quotes, if a backslash escapes the next character. It is 0 if the quote is not closed.
func escapedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return 0
}

// dotenvLibraryLength returns the greatest length that a dotenv library may give the
// quoted value at the start of text, or 0. Those libraries can read past any quote
// that follows a backslash.
func dotenvLibraryLength(text string) int {
	if !startsWithQuote(text) {
		return 0
	}
	longest := 0
	for i := 1; i < len(text); i++ {
		if text[i] != text[0] {
			continue
		}
		if atEndOfStatement(text[i+1:]) {
			longest = i + 1
		}
		if text[i-1] != '\\' {
			break
		}
	}
	return longest
}

// shellLength returns how much of text a shell reads as one line. A shell continues
// past a line ending that is escaped, quoted, or inside $(...) or ${...}. ok is false
// if a quote or bracket is never closed.
func shellLength(text string) (n int, ok bool) {
	var closers []byte // a stack of the characters that close what is open
	afterBlank := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		var closer byte
		if len(closers) > 0 {
			closer = closers[len(closers)-1]
		}
		switch {
		case c == closer:
			closers = closers[:len(closers)-1]
		case closer == '\'': // nothing is special inside single quotes
		case strings.HasPrefix(text[i:], "\\\r\n"):
			i += 2
		case c == '\\':
			i++
		case strings.HasPrefix(text[i:], "$("):
			closers = append(closers, ')')
		case strings.HasPrefix(text[i:], "${"):
			closers = append(closers, '}')
		case c == '`', closer != '"' && (c == '"' || c == '\''):
			closers = append(closers, c)
		case closer == 0 && (c == '\n' || c == '#' && afterBlank):
			return i, true
		}
		afterBlank = isBlank(c)
	}
	if len(closers) > 0 {
		return 0, false
	}
	return len(text), true
}
