package rule

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/laneward/laneward/internal/util/fault"
)

// methods are those that an entry can name, in the order in which it lists them.
var methods = []string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"}

// ParseMethod returns the canonical spelling of one method.
func ParseMethod(s string) (string, error) {
	method := strings.ToUpper(s)
	if !slices.Contains(methods, method) {
		what := "what stands before the host" // it may be a URL with a password, so it is not quoted
		if isWord(method) {
			what = fmt.Sprintf("%.16s", s)
		}
		return "", fault.Input("%s is not a valid method", what).
			Hint("give each host an entry of its own, as [METHOD[,METHOD] ]HOST[/PATH]; the methods are %s", strings.Join(methods, ", "))
	}
	return method, nil
}

// IsMethods reports whether s is one or more methods and nothing else, such as "GET,HEAD".
func IsMethods(s string) bool {
	list, err := parseMethods(s)
	return err == nil && list != ""
}

// parseMethods returns the canonical spelling of a list of methods, which may be empty.
func parseMethods(s string) (string, error) {
	var named []string
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		method, err := ParseMethod(word)
		if err != nil {
			return "", err
		}
		named = append(named, method)
	}
	return listMethods(func(method string) bool { return slices.Contains(named, method) }), nil
}

// listMethods returns the canonical list of the methods for which include is true.
func listMethods(include func(method string) bool) string {
	included := slices.DeleteFunc(slices.Clone(methods), func(method string) bool { return !include(method) })
	return strings.Join(included, ",")
}

// cutMethods splits an entry into the words before its last one, and that last word.
func cutMethods(entry string) (before, address string) {
	start := strings.LastIndexAny(entry, " \t") + 1
	return entry[:start], entry[start:]
}

func (r Rule) allowsMethod(method string) bool {
	return r.Methods == "" || slices.Contains(strings.Split(r.Methods, ","), method)
}

// SplitList splits a text that has commas between its entries, and leaves out blank
// ones. The comma in "GET,HEAD example.org" belongs to its entry.
func SplitList(text string) (entries []string) {
	pieces := strings.Split(text, ",")
	// From the end, since only the piece with the host shows that those before it are its methods.
	for _, piece := range slices.Backward(pieces) {
		piece = strings.TrimSpace(piece)
		switch {
		case piece == "":
		// A mistyped method must stay in its entry too, where it is an error, and not become a host.
		case (IsMethods(piece) || isWord(piece)) && len(entries) > 0 && strings.ContainsAny(entries[len(entries)-1], " \t"):
			entries[len(entries)-1] = piece + "," + entries[len(entries)-1]
		default:
			entries = append(entries, piece)
		}
	}
	slices.Reverse(entries)
	return entries
}

// isWord reports whether s is written as methods are, in capital letters alone.
func isWord(s string) bool { return s != "" && consistsOf(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") }
