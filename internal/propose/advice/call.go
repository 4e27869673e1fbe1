package advice

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var (
	assignment = lazyregexp.New(`^[A-Za-z_]\w*=`)
	// plainWords matches text that a shell does nothing with but split at its spaces.
	plainWords = lazyregexp.New(`^[\w@%+=:,./ -]+$`)
	// shellBuiltins change how the rest of a script runs.
	shellBuiltins = strings.Fields(". source export set unset cd pushd popd exec exit eval umask ulimit alias")
)

// A call is one program that a setup command starts.
type call struct {
	dir  string   // from the repository's root
	env  []string // NAME=VALUE
	argv []string
}

// callsOf takes a command apart. It understands env, the form in which init runs a command in a
// directory, and a script of plain commands that are joined by &&. Any other command is one call.
func callsOf(argv []string) []call {
	whole := call{dir: ".", argv: argv}
	if len(argv) > 4 && slices.Equal(argv, language.RunIn(argv[3], argv[4:])) && fs.ValidPath(argv[3]) {
		return []call{newCall(argv[3], argv[4:])}
	}
	if !whole.isScript() {
		return []call{newCall(".", argv)}
	}
	if len(argv) != 3 || argv[1] != "-c" && argv[1] != "-ec" {
		return []call{whole}
	}
	var calls []call
	dir := "."
	for text := range strings.SplitSeq(argv[2], "&&") {
		words := strings.Fields(text)
		switch {
		case len(words) == 0 || !plainWords.MatchString(text):
			return []call{whole}
		case len(words) == 2 && words[0] == "cd" && words[1] != "-" && isInside(dir, words[1]):
			dir = path.Join(dir, words[1])
		case slices.Contains(shellBuiltins, words[0]) || assignment.MatchString(words[len(words)-1]) && assignment.MatchString(words[0]):
			return []call{whole}
		case assignment.MatchString(words[0]):
			calls = append(calls, newCall(dir, append([]string{"env"}, words...)))
		default:
			calls = append(calls, newCall(dir, words))
		}
	}
	return calls
}

// newCall takes the variables off a command that starts with env.
func newCall(dir string, argv []string) call {
	c := call{dir: dir, argv: argv}
	if argv[0] != "env" {
		return c
	}
	program := 1 + slices.IndexFunc(argv[1:], func(word string) bool { return !assignment.MatchString(word) })
	if program > 1 {
		c.env, c.argv = argv[1:program], argv[program:]
	}
	return c
}

// isInside reports whether name, which counts from dir, is in the repository.
func isInside(dir, name string) bool { return !path.IsAbs(name) && fs.ValidPath(path.Join(dir, name)) }

// command returns a command that runs argv in c's directory and with its variables.
func (c call) command(argv []string) []string {
	if len(c.env) > 0 {
		argv = slices.Concat([]string{"env"}, c.env, argv)
	}
	return language.RunIn(c.dir, argv)
}

func (c call) program() string { return path.Base(c.argv[0]) }

func (c call) isScript() bool { return c.program() == "sh" || c.program() == "bash" }

func (c call) startsWith(words ...string) bool {
	return len(c.argv) >= len(words) && slices.Equal(c.argv[:len(words)], words)
}
