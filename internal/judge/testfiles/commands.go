package testfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// filesNamedBy returns every path that a word of the commands could mean, and the scripts
// that the commands go on to run. It also looks inside the argument of sh -c.
func filesNamedBy(commands [][]string, baseFile func(name string) ([]byte, error)) (map[string]bool, error) {
	t := &tracer{baseFile: baseFile, named: map[string]bool{}, visited: map[string]bool{}}
	for _, argv := range commands {
		dirs := []string{"."}
		for _, words := range simpleCommands(argv) {
			dirs = addChangedDirs(dirs, words)
			for _, word := range words {
				t.addFile(dirs, word)
			}
			if err := t.follow(dirs, words, certainly); err != nil {
				return nil, err
			}
		}
	}
	return t.named, nil
}

// addChangedDirs appends to dirs each directory that a command changes to, with cd or a
// flag such as -C. The old ones stay, because a later relative path may start from any of them.
func addChangedDirs(dirs, words []string) []string {
	const maxDirs = 20
	for i := 1; i < len(words) && len(dirs) < maxDirs; i++ {
		if slices.Contains([]string{"cd", "-C", "--chdir", "--prefix"}, words[i-1]) {
			dirs = append(slices.Clip(dirs), trimRootPrefix(words[i]), path.Join(dirs[len(dirs)-1], words[i]))
		}
	}
	return dirs
}

// simpleCommands returns argv itself, and the commands that come out of splitting each
// argument as if it were a shell script. It leaves out those that only inspect files.
func simpleCommands(argv []string) [][]string {
	if onlyInspects(argv) {
		return nil
	}
	commands := [][]string{argv}
	for _, arg := range argv {
		for _, command := range splitAny(arg, ";&|()`\n") {
			words := splitAny(command, " \t\r<>'\"=,:")
			// Leave out the bare program: for ["make", "test"], "make" alone would mean the default target.
			isProgram := slices.Equal(words, argv[:1])
			if !isProgram && !onlyInspects(words) {
				commands = append(commands, words)
			}
		}
	}
	return commands
}

// onlyInspects reports whether a command is a grep or a test(1) that has the expected
// result in its own arguments. The files that it names are then under test, and not tests.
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

// splitAny splits text at any of the separators, and drops empty parts.
func splitAny(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// trimRootPrefix removes a leading /workspace/ or $PWD/ from a path.
func trimRootPrefix(word string) string {
	for _, root := range []string{layout.Worktree, "$PWD", "${PWD}"} {
		word = strings.TrimPrefix(word, root+"/")
	}
	return word
}
