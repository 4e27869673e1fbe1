package tools

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/tools/job"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// savedToolTimeout is how long a tool that create_tool saved may run.
const savedToolTimeout = time.Minute

var (
	scalarTypes = []string{"string", "integer", "number", "boolean"}
	validName   = lazyregexp.New(`^[a-z][a-z0-9_]{0,39}$`)
	isWebURL    = lazyregexp.New(`(?i)^https?://`)
	// namesFile matches a value that starts like a path or contains "..", and the prefixes
	// with which curl reads a file.
	namesFile = lazyregexp.New(`(?i)^\s*([/~@<]|\./|file:)|(^|/)\.\.(/|$)`)
)

// A definition is the JSON file of a tool that create_tool saved.
type definition struct {
	Name        string
	Description string
	Parameters  []Parameter
	// Command is an argument list in which {NAME} stands for a parameter.
	Command []string
}

func (d definition) path(dir string) string { return filepath.Join(dir, d.Name+".json") }

func (d definition) validate() error {
	const nameRule = "1 to 40 lower-case letters, digits and underscores, starting with a letter"
	switch {
	case !validName.MatchString(d.Name):
		return errors.New("name must be " + nameRule)
	case slices.ContainsFunc(builtIn(), func(t Tool) bool { return t.Name == d.Name }):
		return fmt.Errorf("%s is a built-in tool", d.Name)
	case strings.TrimSpace(d.Description) == "":
		return errors.New("description is empty")
	case len(d.Command) == 0 || d.Command[0] == "" || strings.ContainsAny(d.Command[0], "{ "):
		return errors.New("command must start with the name of one program, with no parameter in it")
	}
	for i, p := range d.Parameters {
		switch {
		case !validName.MatchString(p.Name):
			return errors.New("a parameter's name must be " + nameRule)
		case slices.ContainsFunc(d.Parameters[:i], func(earlier Parameter) bool { return earlier.Name == p.Name }):
			return fmt.Errorf("two parameters are named %s", p.Name)
		case !slices.Contains(scalarTypes, p.Type):
			return fmt.Errorf("the type of %s must be one of %s", p.Name, strings.Join(scalarTypes, ", "))
		case !slices.ContainsFunc(d.Command, func(word string) bool { return strings.Contains(word, "{"+p.Name+"}") }):
			return fmt.Errorf("command does not use {%s}", p.Name)
		case slices.ContainsFunc(d.Command, lazyregexp.New(`^-[^=]*\{`+p.Name+`\}`).MatchString):
			return fmt.Errorf("{%s} could choose an option; give it a word of its own, or put it after an =", p.Name)
		}
	}
	return nil
}

// expand replaces each {NAME} in the command with its argument, in a single pass. Each
// word stays one word. Inside a URL a value is percent-encoded; elsewhere it may not
// start an option or a path.
//
// It does not control what the program does with a value, which `sh -c` would run, for
// example. The person who approves the tool has to judge that.
func (d definition) expand(args Arguments) (argv []string, _ error) {
	for _, word := range d.Command {
		var pairs []string
		for _, p := range d.Parameters {
			field := "{" + p.Name + "}"
			value := args.text(p.Name)
			if given, ok := args[p.Name]; ok && p.Type != "string" {
				value = job.ReadableJSON(given, "")
			}
			if isWebURL.MatchString(word) {
				value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
			} else if strings.Contains(word, field) && namesFile.MatchString(value) {
				return nil, fmt.Errorf("%s could be read as the name of a local file", p.Name)
			}
			pairs = append(pairs, field, value)
		}
		filled := strings.NewReplacer(pairs...).Replace(word)
		becameOption := strings.HasPrefix(filled, "-") && !strings.HasPrefix(word, "-")
		becameFile := namesFile.MatchString(filled) && !namesFile.MatchString(word)
		if becameOption || becameFile {
			return nil, fmt.Errorf("%s could be read as an option or a local file", word)
		}
		argv = append(argv, filled)
	}
	return argv, nil
}

func (d definition) run(ctx context.Context, h *Host, args Arguments) (string, error) {
	argv, err := d.expand(args)
	if err != nil {
		return "", err
	}
	for _, word := range argv {
		if isWebURL.MatchString(word) {
			if _, err := h.checkURL("", word); err != nil {
				return "", err
			}
		}
	}
	out, err := h.capture(ctx, Command{Argv: argv, Timeout: savedToolTimeout}, job.MaxOutput)
	if err != nil {
		return "", err
	}
	if out.code != 0 && !out.stdout.Cut {
		err = fmt.Errorf("%s exited with code %d: %.2000s", argv[0], out.code, strings.TrimSpace(out.stderr))
	}
	return out.stdout.String(), err
}
