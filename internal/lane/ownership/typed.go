package ownership

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/laneward/laneward/internal/util/fault"
)

// ParseTyped is ParseOwned for the value of an --own flag. It also refuses the prefixes
// with which other tools exclude a path, as in "!docs". Here they would exclude nothing.
func ParseTyped(checkout, entry string) (string, error) {
	for _, prefix := range []string{"!", "^", ":!", ":^", ":("} {
		if strings.HasPrefix(entry, prefix) {
			return "", fault.Input("owned path %q cannot leave anything out", entry).
				Hint("list what the lane may change, with an --own for each; a file of that very name is ./%s", entry)
		}
	}
	return ParseOwned(checkout, entry)
}

// Doubt compares an owned entry with files, the files of the lane's base. It returns a
// warning if the entry looks like a mistake, an error if it is surely one, and else "".
// dir is the directory in which the person typed it, relative to the repository's root.
func Doubt(entry, dir string, files []string) (string, error) {
	exists := func(entry string) bool { return ownsAny(entry, files) }

	// The person may have meant the path from their own directory.
	fromDir := path.Join(dir, entry)
	if dir != "." && exists(fromDir) {
		switch {
		case entry == ".":
			return fmt.Sprintf("--own counts from the repository's root, so . is the whole repository; for this directory alone: --own %s", dir), nil
		case exists(entry):
			return fmt.Sprintf("--own counts from the repository's root, so %s is not %s; did you mean that?", entry, fromDir), nil
		}
		return fmt.Sprintf("there is no %s; --own counts from the repository's root, so did you mean %s?", entry, fromDir), nil
	}
	if exists(entry) {
		return "", nil
	}

	// It may be several paths in one flag.
	parts := strings.FieldsFunc(entry, func(r rune) bool { return strings.ContainsRune(",;: \t\r\n", r) })
	isMissing := func(part string) bool { return !exists(path.Clean(part)) }
	if len(parts) > 1 && !slices.ContainsFunc(parts, isMissing) {
		return "", fault.Input("owned path %q is a list, and there is no file of that name", entry).
			Hint("give each its own flag: --own %s", strings.Join(parts, " --own "))
	}

	// It may have backslashes, stray spaces or a typo.
	slashed := strings.ReplaceAll(entry, `\`, "/")
	for _, meant := range []string{slashed, path.Join(dir, slashed), strings.TrimSpace(entry), fixTypo(entry, files)} {
		if meant != "" && exists(meant) {
			return fmt.Sprintf("there is no %s; did you mean %s?", entry, meant), nil
		}
	}
	if len(parts) > 1 {
		return fmt.Sprintf("there is no %s, which counts as one path; for several, repeat --own", entry), nil
	}

	// A new name in a directory that exists is the ordinary way to let a lane add
	// something, so only a new name at the root is worth a warning.
	first, _, _ := strings.Cut(entry, "/")
	if !isGlob(first) && !exists(first) {
		return fmt.Sprintf("there is no %s in the base, so --own %s only lets the lane add it", first, entry), nil
	}
	return "", nil
}

// ownsAny reports whether entry owns at least one of files.
func ownsAny(entry string, files []string) bool {
	if isGlob(entry) {
		return slices.ContainsFunc(files, Owned{entry}.Owns)
	}
	// Comparing prefixes is far quicker than matching a glob.
	return entry == "." || slices.ContainsFunc(files, func(file string) bool { return within(file, entry) })
}

// within reports whether file is dir, or lies beneath it.
func within(file, dir string) bool {
	rest, ok := strings.CutPrefix(file, dir)
	return ok && (rest == "" || rest[0] == '/')
}

// fixTypo finds the first path element of entry that does not exist in files. It returns
// entry with a similar name from the same directory in its place, or "" if there is none.
func fixTypo(entry string, files []string) string {
	names := strings.Split(entry, "/")
	prefix := ""
	for i, name := range names {
		siblings := namesAfter(prefix, files)
		if slices.Contains(siblings, name) {
			prefix += name + "/"
			continue
		}
		for _, sibling := range siblings {
			if isTypo(strings.ToLower(name), strings.ToLower(sibling)) {
				return prefix + path.Join(sibling, path.Join(names[i+1:]...))
			}
		}
		break
	}
	return ""
}

// namesAfter lists a directory. prefix is its path and a slash, or "" for the root.
func namesAfter(prefix string, files []string) []string {
	var names []string
	for _, file := range files {
		if rest, ok := strings.CutPrefix(file, prefix); ok {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// isTypo reports whether typed is actual with a letter added, dropped, moved or replaced.
// In a name of up to three letters a replacement does not count: "api" is not a typo for "app".
func isTypo(typed, actual string) bool {
	const addOrDrop, replace = 1, 2
	distance := smetrics.WagnerFischer(typed, actual, addOrDrop, addOrDrop, replace)
	if distance != replace {
		return distance < replace
	}
	stem := strings.TrimSuffix(typed, path.Ext(typed))
	return len(stem) > 3 || slices.Equal(sortedBytes(typed), sortedBytes(actual))
}

func sortedBytes(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
