package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/util/fault"
)

// arrangeArgs prepares a command line for the flag parser, which stops looking for flags at
// the first other word. It moves the flags to the front, and returns what follows "--"
// separately. It also checks the other words against the command's ArgsUsage.
func arrangeArgs(app *cli.App, args []string) (arranged, command []string, err error) {
	cmd, path, err := findCommand(app.Commands, args)
	if cmd == nil || cmd.SkipFlagParsing {
		return args, nil, err
	}
	name := strings.Join(path, " ")
	var flags, words []string
	for rest := args[len(path):]; len(rest) > 0; rest = rest[1:] {
		arg := rest[0]
		if arg == "--" {
			command = rest[1:]
			break
		}
		if !strings.HasPrefix(arg, "-") || arg == "-" {
			words = append(words, arg)
			continue
		}
		if arg == "-h" || arg == "--help" {
			return append(path, arg), nil, nil
		}
		flags = append(flags, arg)
		if takesValue(cmd, arg) {
			if len(rest) == 1 || rest[1] == "--" {
				return nil, nil, misuse(name, "%s needs a value", arg)
			}
			flags = append(flags, rest[1])
			rest = rest[1:]
		}
	}
	if err := checkWords(name, cmd.ArgsUsage, words, command); err != nil {
		return nil, nil, err
	}
	return slices.Concat(path, flags, []string{"--"}, words), command, nil
}

// findCommand returns the command that args begin with, and the words that name it.
func findCommand(commands []*cli.Command, args []string) (cmd *cli.Command, path []string, err error) {
	for _, word := range args {
		if len(commands) == 0 || strings.HasPrefix(word, "-") {
			break
		}
		if word == "help" {
			return nil, nil, nil
		}
		i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(word) })
		if i < 0 {
			return nil, nil, misuse(strings.Join(path, " "), "there is no command %q", word)
		}
		cmd = commands[i]
		path = append(path, word)
		commands = cmd.Subcommands
	}
	return cmd, path, nil
}

func takesValue(cmd *cli.Command, arg string) bool {
	return slices.ContainsFunc(cmd.Flags, func(f cli.Flag) bool {
		return slices.Contains(f.Names(), strings.TrimLeft(arg, "-")) && f.(cli.DocGenerationFlag).TakesValue()
	})
}

// checkWords checks that the words and the command are those that usage asks for. A usage
// looks like "ID...", "[METHOD] URL", "ID [TEXT...]", "ID -- COMMAND..." or "ID [-- COMMAND...]".
func checkWords(name, usage string, words, command []string) error {
	before, _, takesCommand := strings.Cut(usage, "-- ")
	optional := strings.HasSuffix(before, "[")
	wanted := strings.Fields(strings.TrimSuffix(before, "["))
	required := slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return strings.HasPrefix(word, "[") })
	switch {
	case len(words) < len(required):
		return misuse(name, "%s is missing", strings.TrimSuffix(required[len(words)], "..."))
	case len(words) > len(wanted) && (name == "secret set" || name == "channel login"): // the extra word is probably the secret, so it is not quoted
		return misuse(name, "the value is read from stdin or a prompt, to keep it out of your shell's history")
	case len(words) > len(wanted) && takesCommand:
		return misuse(name, "unexpected %q; the command goes after --", words[len(wanted)])
	case len(words) > len(wanted) && !strings.HasSuffix(strings.TrimSuffix(usage, "]"), "..."):
		return misuse(name, "unexpected %q", words[len(wanted)])
	case len(command) > 0 && !takesCommand:
		return misuse(name, "%s takes no command", name)
	case len(command) == 0 && takesCommand && !optional:
		return misuse(name, "the command is missing; it goes after --")
	}
	return nil
}

// misuse returns a usage error whose hint points to the command's help.
func misuse(command, format string, args ...any) error {
	return fault.Input(format, args...).Hint("%s --help", strings.TrimSpace("laneward "+command))
}

// usageError rewords an error of the flag parser.
func usageError(c *cli.Context, err error, _ bool) error {
	message := strings.Replace(err.Error(), "flag provided but not defined: -", "there is no flag --", 1)
	_, command, _ := strings.Cut(c.Command.HelpName, " ") // what follows the program's name
	return misuse(command, "%s", message)
}
