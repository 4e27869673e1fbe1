// Package environ works on lists of NAME=VALUE.
package environ

import (
	"slices"
	"strings"
)

// Merge joins lists. Of entries with the same name, the last wins.
func Merge(lists ...[]string) []string {
	var env []string
	for _, entry := range slices.Concat(lists...) {
		prefix := Name(entry) + "="
		env = slices.DeleteFunc(env, func(earlier string) bool { return strings.HasPrefix(earlier, prefix) })
		env = append(env, entry)
	}
	return env
}

// Lookup returns the value of name in env, or "".
func Lookup(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Name returns the name in NAME or NAME=VALUE.
func Name(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}
