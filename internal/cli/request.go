package cli

import (
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

// request builds a request from the flags of laneFlags, and validates it.
func (in *invocation) request(c *cli.Context) (runner.Request, error) {
	spec := lane.Spec{
		Command: in.command, Owned: c.StringSlice("own"), ReadOnly: c.Bool("read-only"), Image: c.String("image"),
		Agent: c.String("agent"), Model: c.String("model"), After: c.StringSlice("after"),
		Attempts: c.Int("attempts"), CPUs: c.Float64("cpus"), Pids: c.Int("pids"),
	}
	if err := parseFlags(c, &spec); err != nil {
		return runner.Request{}, err
	}
	if err := validate(c, spec); err != nil {
		return runner.Request{}, err
	}
	return runner.Request{
		ID: c.Args().First(), Dir: ".", Base: c.String("base"), Dirty: c.Bool("dirty"),
		Spec: spec, Accept: c.StringSlice("accept"), By: person(),
	}, nil
}

// parseFlags fills in the fields of spec whose flags need parsing. It stops at the first error.
func parseFlags(c *cli.Context, spec *lane.Spec) error {
	for _, flag := range []struct {
		name  string
		parse func(c *cli.Context, name string) error
	}{
		{"allow", parseEach(&spec.Allow, config.ParseEntry)},
		{"secret", parseEach(&spec.Secrets, config.ParseSecret)},
		{"publish", parseEach(&spec.Publish, parsePort)},
		{"mount", parseEach(&spec.Mounts, mounts.Absolute)},
		{"env", parseEach(&spec.Env, parseEnv)},
		{"map-host", parseEach(&spec.MapHosts, parseMapping)},
		{"timeout", parseOne(&spec.Timeout, config.ParseTimeout)},
		{"memory", parseOne(&spec.Memory, config.ParseMemory)},
		{"budget", parseOne(&spec.Budget, config.ParseTokens)},
		{"brief", parseOne(&spec.Brief, readBrief)},
	} {
		if !c.IsSet(flag.name) {
			continue
		}
		if err := flag.parse(c, flag.name); err != nil {
			return fault.Input("--%s: %w", flag.name, err)
		}
	}
	var err error
	if spec.Database, err = parseChoice(c, "db", "no-db"); err != nil {
		return err
	}
	spec.Remote, err = parseChoice(c, "remote", "local")
	return err
}

// parseChoice reads a pair of opposite flags. It returns nil if neither is given.
func parseChoice(c *cli.Context, yes, no string) (*bool, error) {
	switch {
	case c.IsSet(yes) && c.IsSet(no):
		return nil, fault.Input("--%s: cannot go with --%s", no, yes)
	case c.IsSet(yes):
		return new(c.Bool(yes)), nil
	case c.IsSet(no):
		return new(!c.Bool(no)), nil
	}
	return nil, nil
}

// parseOne returns a function that parses a flag's value into field.
func parseOne[T any](field *T, parse func(string) (T, error)) func(*cli.Context, string) error {
	return func(c *cli.Context, name string) (err error) {
		*field, err = parse(c.String(name))
		return err
	}
}

// parseEach is parseOne for a flag that may be repeated.
func parseEach[T any](field *[]T, parse func(string) (T, error)) func(*cli.Context, string) error {
	return func(c *cli.Context, name string) error {
		for _, entry := range c.StringSlice(name) {
			parsed, err := parse(entry)
			if err != nil {
				return err
			}
			*field = append(*field, parsed)
		}
		return nil
	}
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fault.Input("%.20q is not a port from 1 to 65535", text).Hint("give the lane's port alone; the host's is chosen for you")
	}
	return uint16(port), nil
}

func parseEnv(entry string) (string, error) { return entry, secrets.CheckEnv(entry) }

func parseMapping(entry string) (string, error) {
	mapping, err := rule.ParseMapping(entry)
	return mapping.String(), err
}

// readBrief reads the named file, or stdin for "-". Of a brief that is too long it reads
// just enough for Spec.Validate to refuse it.
func readBrief(name string) (string, error) {
	source := os.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return "", fault.Input("%w", err).Hint("name a file, or - to read the brief from stdin")
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, int64(len(textfile.BOM)+lane.MaxBrief+1)))
	return textfile.TrimBOM(string(data)), err
}

// validate calls Spec.Validate, and words its error in terms of flags.
func validate(c *cli.Context, spec lane.Spec) error {
	var given []lane.Field
	for _, flag := range c.LocalFlagNames() {
		given = append(given, lane.Field(flag))
	}
	err := spec.Validate(given...)
	invalid, ok := errors.AsType[*lane.FieldError](err)
	switch {
	case !ok:
		return err
	case invalid.Field == lane.FieldCommand:
		return fault.Input("the command %w", invalid.Err)
	case invalid.Field == lane.FieldBrief:
		return fault.Input("--brief: %s %w", c.String("brief"), invalid.Err)
	}
	return fault.Input("--%s: %w", invalid.Field, invalid.Err)
}
