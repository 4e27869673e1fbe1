package plain

import (
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Command formats a command for one line of a message, cut to 120 characters.
func Command(argv []string) string {
	line := []rune(Line(strings.Join(argv, " ")))
	if len(line) > 120 {
		return string(line[:119]) + "…"
	}
	return string(line)
}

// Some joins the first ten texts with commas, and says how many more there are.
func Some(texts []string) string {
	const most = 10
	var shown []string
	for _, text := range texts[:min(len(texts), most)] {
		shown = append(shown, fmt.Sprintf("%.200s", text))
	}
	if len(texts) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(shown, ", ")
}

var needsNoQuotes = lazyregexp.New(`^[\w./@:,+-]+$`)

// ShellWord quotes text for a command that the person may paste into a shell. It puts
// quotes and backslashes outside the single quotes, because fish interprets them even
// inside.
func ShellWord(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(text) + "'"
}
