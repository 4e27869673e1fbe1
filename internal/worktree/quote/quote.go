// Package quote puts file names that a lane chose into messages. Call Name on
// each name, and List to join them.
package quote

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// List joins a list for a message, which it keeps short.
func List(items []string) string {
	const most = 20
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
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
