package lane

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/laneward/laneward/internal/util/fault"
)

// ParseTyped is ParseOwned for what a person has typed. It refuses the ways in
// which other tools leave a path out, which would own nothing and exclude nothing.
func ParseTyped(checkout, entry string) (string, error) {
	for _, prefix := range []string{"!", "^", ":!", ":^", ":("} {
		if strings.HasPrefix(entry, prefix) {
			return "", fault.Input("owned path %q cannot leave anything out", entry).
				Hint("list what the lane may change, with an --own for each; a file of that very name is ./%s", entry)
		}
	}
	return ParseOwned(checkout, entry)
}

// Doubt says why an owned entry may not be what was meant, or returns "". It
// returns an error where there is no doubt. dir is where in the checkout the
// entry was typed, and files are those of the base.
func Doubt(entry, dir string, files []string) (string, error) {
	exists := func(entry string) bool {
		if !isGlob(entry) { // far quicker than matching
			return entry == "." || slices.ContainsFunc(files, func(file string) bool { return within(file, entry) })
		}
		return slices.ContainsFunc(files, Owned{entry}.Owns)
	}
	if local := path.Join(dir, entry); dir != "." && exists(local) {
		switch {
		case entry == ".":
			return fmt.Sprintf("--own counts from the repository's root, so . is the whole repository; for this directory alone: --own %s", dir), nil
		case exists(entry):
			return fmt.Sprintf("--own counts from the repository's root, so %s is not %s; did you mean that?", entry, local), nil
		}
		return fmt.Sprintf("there is no %s; --own counts from the repository's root, so did you mean %s?", entry, local), nil
	}
	if exists(entry) {
		return "", nil
	}

	parts := strings.FieldsFunc(entry, func(r rune) bool { return strings.ContainsRune(",;: \t\r\n", r) })
	if len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !exists(path.Clean(part)) }) {
		return "", fault.Input("owned path %q is a list, and there is no file of that name", entry).
			Hint("give each its own flag: --own %s", strings.Join(parts, " --own "))
	}
	slashed := strings.ReplaceAll(entry, `\`, "/")
	for _, meant := range []string{slashed, path.Join(dir, slashed), strings.TrimSpace(entry), nearest(entry, files)} {
		if meant != "" && exists(meant) {
			return fmt.Sprintf("there is no %s; did you mean %s?", entry, meant), nil
		}
	}
	if len(parts) > 1 {
		return fmt.Sprintf("there is no %s, which counts as one path; for several, repeat --own", entry), nil
	}
	// A new name in a directory that exists is the ordinary way to let a lane add something.
	if first, _, _ := strings.Cut(entry, "/"); !isGlob(first) && !exists(first) {
		return fmt.Sprintf("there is no %s in the base, so --own %s only lets the lane add it", first, entry), nil
	}
	return "", nil
}

func within(file, dir string) bool {
	rest, ok := strings.CutPrefix(file, dir)
	return ok && (rest == "" || rest[0] == '/')
}

// nearest returns entry with its first name that the base lacks replaced by one
// that is a slip of the hand away, or "" if there is none.
func nearest(entry string, files []string) string {
	names, dir := strings.Split(entry, "/"), ""
	for i, name := range names {
		var siblings []string
		for _, file := range files {
			if rest, ok := strings.CutPrefix(file, dir); ok {
				sibling, _, _ := strings.Cut(rest, "/")
				siblings = append(siblings, sibling)
			}
		}
		if slices.Contains(siblings, name) {
			dir += name + "/"
			continue
		}
		for _, sibling := range slices.Compact(siblings) {
			if isSlip(strings.ToLower(name), strings.ToLower(sibling)) {
				return dir + path.Join(sibling, path.Join(names[i+1:]...))
			}
		}
		break
	}
	return ""
}

// isSlip reports whether two names differ by one letter, or by the order of two.
// In a very short name, one other letter is more likely to be another name.
func isSlip(a, b string) bool {
	const addOrDrop, replace = 1, 2
	distance := smetrics.WagnerFischer(a, b, addOrDrop, addOrDrop, replace)
	sorted := func(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
	stem := strings.TrimSuffix(a, path.Ext(a))
	return distance <= 1 || distance == 2 && (len(stem) > 3 || slices.Equal(sorted(a), sorted(b)))
}
