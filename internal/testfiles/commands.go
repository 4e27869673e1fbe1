package testfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// namedBy returns every path that a word of the commands could stand for. It
// looks inside the script of sh -c, and counts from the directory of a cd there.
func namedBy(commands [][]string) map[string]bool {
	named := map[string]bool{}
	for _, argv := range commands {
		dirs := []string{"."}
		for _, words := range simpleCommands(argv) {
			for i, word := range words {
				if i > 0 && slices.Contains([]string{"cd", "-C", "--chdir"}, words[i-1]) {
					dirs = append(dirs, fromRoot(word), path.Join(dirs[len(dirs)-1], word))
				}
				for _, dir := range dirs {
					named[path.Join(dir, fromRoot(word))] = true
				}
			}
		}
	}
	return named
}

// simpleCommands returns argv, and each of its arguments cut up as if it were a
// shell script. It leaves out the commands that only inspect files.
func simpleCommands(argv []string) [][]string {
	if onlyInspects(argv) {
		return nil
	}
	commands := [][]string{argv}
	for _, arg := range argv {
		for _, command := range split(arg, ";&|()`\n") {
			if words := split(command, " \t\r<>'\"=,:"); !onlyInspects(words) {
				commands = append(commands, words)
			}
		}
	}
	return commands
}

// onlyInspects reports whether a command has what it expects in its own words,
// so that the files that it names are under test, and are no tests.
func onlyInspects(words []string) bool {
	for len(words) > 0 && slices.Contains([]string{"!", "if", "then", "else", "{"}, words[0]) {
		words = words[1:]
	}
	if len(words) == 0 || !slices.Contains([]string{"grep", "egrep", "fgrep", "test", "["}, words[0]) {
		return false
	}
	patternsInAFile := slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "--file") || strings.HasPrefix(word, "-") && strings.HasSuffix(word, "f")
	})
	return !strings.HasSuffix(words[0], "grep") || !patternsInAFile
}

func split(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

func fromRoot(word string) string {
	for _, root := range []string{layout.Worktree, "$PWD", "${PWD}"} {
		word = strings.TrimPrefix(word, root+"/")
	}
	return word
}
