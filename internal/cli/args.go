package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/util/fault"
)

// arrange moves flags ahead of the other words, where the parser stops looking
// for them, splits off what follows "--", and checks the words against the
// command's ArgsUsage.
func arrange(app *cli.App, args []string) (arranged, command []string, err error) {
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
		if flags = append(flags, arg); takesValue(cmd, arg) {
			if len(rest) == 1 || rest[1] == "--" {
				return nil, nil, misuse(name, "%s needs a value", arg)
			}
			flags, rest = append(flags, rest[1]), rest[1:]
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
		cmd, path, commands = commands[i], append(path, word), commands[i].Subcommands
	}
	return cmd, path, nil
}

func takesValue(cmd *cli.Command, arg string) bool {
	return slices.ContainsFunc(cmd.Flags, func(f cli.Flag) bool {
		return slices.Contains(f.Names(), strings.TrimLeft(arg, "-")) && f.(cli.DocGenerationFlag).TakesValue()
	})
}

// checkWords reads a usage such as "ID...", "ID [LANE]", "ID [TEXT...]", "ID -- COMMAND..." or "ID [-- COMMAND...]".
func checkWords(name, usage string, words, command []string) error {
	before, _, takesCommand := strings.Cut(usage, "-- ")
	optional := strings.HasSuffix(before, "[")
	wanted := strings.Fields(strings.TrimSuffix(before, "["))
	required := len(wanted) - strings.Count(before, "]")
	switch {
	case len(words) < required:
		return misuse(name, "%s is missing", strings.TrimSuffix(wanted[len(words)], "..."))
	case len(words) > len(wanted) && (name == "secret set" || name == "channel login"): // not quoted, since it is the value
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

func misuse(command, format string, args ...any) error {
	return fault.Input(format, args...).Hint("%s --help", strings.TrimSpace("laneward "+command))
}

func usageError(c *cli.Context, err error, _ bool) error {
	message := strings.Replace(err.Error(), "flag provided but not defined: -", "there is no flag --", 1)
	return misuse(strings.TrimPrefix(c.Command.HelpName, "laneward"+" "), "%s", message)
}
