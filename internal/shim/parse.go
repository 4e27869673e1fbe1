package shim

import (
	"slices"
	"strings"
)

// command is a git command line, split at the subcommand.
type command struct {
	globals []option
	prefix  []string // the words that globals were read from
	name    string   // "" if there is no subcommand
	args    []string
}

// option is one option, named with its dashes.
type option struct {
	name, value string
	attached    bool // it came before the subcommand, as --name=value
}

// parse splits a command line. Git neither bundles nor abbreviates the options
// that come before the subcommand.
func parse(args []string) command {
	const withValue = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --shallow-file " +
		"--attr-source --upload-pack --receive-pack"
	var cmd command
	all := args
	for len(args) > 0 {
		cmd.prefix = all[:len(all)-len(args)]
		word := args[0]
		args = args[1:]
		o := option{name: word}
		switch {
		case word == "--version" || word == "-v":
			return command{cmd.globals, cmd.prefix, "version", args}
		case word == "--help" || word == "-h":
			return command{cmd.globals, cmd.prefix, "help", args}
		case !strings.HasPrefix(word, "-"):
			return command{cmd.globals, cmd.prefix, word, args}
		case inList(word, withValue) && len(args) > 0:
			o.value, args = args[0], args[1:]
		case strings.HasPrefix(word, "--"):
			o.name, o.value, o.attached = strings.Cut(word, "=")
		case strings.HasPrefix(word, "-c"):
			// Git rejects -ckey=value. Record it without a value, so that it never counts as
			// harmless.
			o.name = "-c"
		}
		cmd.globals = append(cmd.globals, o)
	}
	return cmd
}

// A syntax is a space-separated list of those options of a subcommand that matter to
// the shim. An option that ends in "=" takes a value, attached or as the next word. An
// option that is not listed is read as a flag with no value.
type syntax string

// arguments holds the words after a subcommand, sorted into options and operands.
type arguments struct {
	options  []option
	operands []string
	// leading is the number of words before the first operand.
	leading int
}

// scan parses args as git does: short options may be bundled, long ones may be
// abbreviated, and "--" ends the options unless it is an option's value.
func (s syntax) scan(args []string) arguments { return scanWith(args, s.lookup) }

// scanWith is syntax.scan with any lookup, which returns an option's full name and
// whether it takes a value.
func scanWith(args []string, lookup func(typed string) (name string, takesValue bool)) arguments {
	a := arguments{leading: len(args)}
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case endsOptions(word):
			a.leading = min(a.leading, i+1)
			a.operands = append(a.operands, args[i+1:]...)
			return a
		case len(word) < 2 || word[0] != '-':
			a.leading = min(a.leading, i)
			a.operands = append(a.operands, word)
		case word[1] == '-':
			typed, value, attached := strings.Cut(word, "=")
			name, takesValue := lookup(typed)
			if takesValue && !attached && i+1 < len(args) {
				i++
				value = args[i]
			}
			a.options = append(a.options, option{name: name, value: value})
		default:
			for j := 1; j < len(word); j++ {
				name, takesValue := lookup("-" + word[j:j+1])
				if !takesValue {
					a.options = append(a.options, option{name: name})
					continue
				}
				value := word[j+1:]
				if value == "" && i+1 < len(args) {
					i++
					value = args[i]
				}
				a.options = append(a.options, option{name: name, value: value})
				break
			}
		}
	}
	return a
}

// lookup returns the full name of the option that was typed, and whether it takes a
// value. An exact match wins. Otherwise it is the first long option that typed
// abbreviates.
func (s syntax) lookup(typed string) (name string, takesValue bool) {
	name = typed
	for entry := range strings.FieldsSeq(string(s)) {
		full, entryTakesValue := strings.CutSuffix(entry, "=")
		if full == typed {
			return full, entryTakesValue
		}
		if name == typed && len(typed) > len("--") && strings.HasPrefix(full, typed) {
			name, takesValue = full, entryTakesValue
		}
	}
	return name, takesValue
}

func endsOptions(word string) bool { return word == "--" || word == "--end-of-options" }

// has reports whether any of the space-separated options in names is present.
func (a arguments) has(names string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return inList(o.name, names) })
}

// only reports whether every option that is present is in the space-separated names.
func (a arguments) only(names string) bool {
	return !slices.ContainsFunc(a.options, func(o option) bool { return !inList(o.name, names) })
}

// value returns the last value of an option, or "".
func (a arguments) value(name string) string {
	for _, o := range slices.Backward(a.options) {
		if o.name == name {
			return o.value
		}
	}
	return ""
}

// operand returns the operand at index i, or "".
func (a arguments) operand(i int) string {
	if i < len(a.operands) {
		return a.operands[i]
	}
	return ""
}

// inList reports whether word is in a space-separated list. It ignores a trailing "="
// on an entry, so that a syntax can be the list.
func inList(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if strings.TrimSuffix(entry, "=") == word {
			return true
		}
	}
	return false
}
