package testfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// namedBy returns every path that a word of the commands could stand for, and
// the scripts that they go on to run. It looks inside the script of sh -c.
func namedBy(commands [][]string, baseFile func(name string) ([]byte, error)) (map[string]bool, error) {
	t := &trail{baseFile: baseFile, named: map[string]bool{}, visited: map[string]bool{}}
	for _, argv := range commands {
		dirs := []string{"."}
		for _, words := range simpleCommands(argv) {
			dirs = changeDirectory(dirs, words)
			for _, word := range words {
				t.name(dirs, word)
			}
			if err := t.follow(dirs, words, surely); err != nil {
				return nil, err
			}
		}
	}
	return t.named, nil
}

// changeDirectory adds, to the directories that a path may count from, those that a command changes to.
func changeDirectory(dirs, words []string) []string {
	const most = 20
	for i := 1; i < len(words) && len(dirs) < most; i++ {
		if slices.Contains([]string{"cd", "-C", "--chdir", "--prefix"}, words[i-1]) {
			dirs = append(slices.Clip(dirs), fromRoot(words[i]), path.Join(dirs[len(dirs)-1], words[i]))
		}
	}
	return dirs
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
			words := split(command, " \t\r<>'\"=,:")
			isProgram := slices.Equal(words, argv[:1]) // make alone would mean another target than argv's
			if !isProgram && !onlyInspects(words) {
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
