// Package quote puts file names that a lane chose into messages. Call Name on
// each name, and List to join them.
package quote

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// List joins items with commas for a message. It gives only the first 20, and
// counts the rest.
func List(items []string) string {
	const limit = 20
	if len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	return strings.Join(items, ", ")
}

// Name quotes s if it holds anything that a terminal would act on.
func Name(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return s
	}
	return strconv.Quote(s)
}
