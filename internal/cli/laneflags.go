package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

const maxBrief = 1 << 20

func listFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

func ownFlag() cli.Flag {
	return listFlag("own", "let the lane change `PATH`: a file, directory or ** glob from the repository's root")
}

func acceptFlag() cli.Flag {
	return listFlag("accept", "let `WHAT` pass: tests (edits to existing ones) or settings (checks that have gone)")
}

func laneFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "brief", Usage: "give the agent `FILE` on its stdin; - reads ours"},
		ownFlag(),
		acceptFlag(),
		&cli.StringFlag{Name: "agent", Usage: "run the preset `NAME`: claude or codex"},
		&cli.StringFlag{Name: "model", Usage: "give the agent `MODEL`: fast, balanced, deep or a name"},
		switchFlag("read-only", "mount the worktree read-only"),
		&cli.StringFlag{Name: "base", Usage: "start from `REV`", DefaultText: "HEAD"},
		listFlag("after", "wait for the lane `ID` to complete, and start from its changes"),
		listFlag("allow", "let the lane reach `DOMAIN`"),
		listFlag("map-host", "dial an allowed name elsewhere: `NAME:PORT=ADDRESS:PORT`"),
		listFlag("secret", "let the lane use a secret at a domain, without seeing it: `NAME=DOMAIN`"),
		listFlag("publish", "give you a host loopback port that leads to the lane's `PORT`"),
		listFlag("env", "pass or set a variable: `NAME[=VALUE]`"),
		listFlag("mount", "show a host path, read-only: `HOST_PATH[:PATH]`"),
		switchFlag("db", "start the lane's PostgreSQL at once, not at its first connection"),
		switchFlag("no-db", "give the lane no PostgreSQL"),
		&cli.StringFlag{Name: "image", Usage: "use `IMAGE` as the base image"},
		&cli.StringFlag{Name: "timeout", Usage: "stop the agent or a setup command after `DURATION`", DefaultText: "1h"},
		&cli.IntFlag{Name: "attempts", Usage: "try up to `N` times", DefaultText: "1, or 3 under the conductor"},
		&cli.StringFlag{Name: "memory", Usage: "limit memory to `SIZE`", DefaultText: "4g"},
		&cli.Float64Flag{Name: "cpus", Usage: "limit the lane to `N` CPUs", DefaultText: "none"},
		&cli.IntFlag{Name: "pids", Usage: "limit processes and threads to `N`", DefaultText: "2048"},
		jsonFlag,
	}
}

// request reads the lane flags.
func (in *invocation) request(c *cli.Context) (req runner.Request, err error) {
	req = runner.Request{ID: c.Args().First(), Dir: ".", Base: c.String("base"), Accept: c.StringSlice("accept"), By: person()}
	spec := &req.Spec
	*spec = lane.Spec{
		Command: in.command, Owned: c.StringSlice("own"), ReadOnly: c.Bool("read-only"), Image: c.String("image"),
		Agent: c.String("agent"), Model: c.String("model"), After: c.StringSlice("after"),
		Attempts: c.Int("attempts"), CPUs: c.Float64("cpus"), Pids: c.Int("pids"),
	}
	// Each step is skipped once one has failed.
	step := func(flag string, read func() error) {
		if err == nil && c.IsSet(flag) {
			if err = read(); err != nil {
				err = fault.Input("--%s: %w", flag, err)
			}
		}
	}
	list := func(flag string, to *[]string, parse func(string) (string, error)) {
		for _, entry := range c.StringSlice(flag) {
			step(flag, func() error {
				parsed, err := parse(entry)
				*to = append(*to, parsed)
				return err
			})
		}
	}
	list("allow", &spec.Allow, rule.Normalize)
	list("secret", &spec.Secrets, config.ParseSecret)
	for _, entry := range c.StringSlice("publish") {
		step("publish", func() error {
			port, err := strconv.ParseUint(entry, 10, 16)
			if spec.Publish = append(spec.Publish, uint16(port)); err != nil || port == 0 {
				return fault.Input("%.20q is not a port from 1 to 65535", entry).Hint("give the lane's port alone; the host's is chosen for you")
			}
			if port == 53 || layout.ProxyAddress == fmt.Sprint("127.0.0.1:", port) {
				return fault.Input("port %d is the lane's gate, which every account of this host could then use", port)
			}
			return nil
		})
	}
	list("mount", &spec.Mounts, mounts.Absolute)
	list("env", &spec.Env, func(entry string) (string, error) { return entry, secrets.CheckEnv(entry) })
	list("map-host", &spec.MapHosts, func(entry string) (string, error) {
		mapping, err := rule.ParseMapping(entry)
		return mapping.String(), err
	})
	step("db", func() error { spec.Database = new(c.Bool("db")); return nil })
	step("no-db", func() error {
		if spec.Database = new(!c.Bool("no-db")); c.IsSet("db") {
			return errors.New("cannot go with --db")
		}
		return nil
	})
	step("attempts", func() error { return between(float64(spec.Attempts), 1, 100) })
	step("cpus", func() error { return between(spec.CPUs, 0.01, 4096) })
	step("pids", func() error { return between(float64(spec.Pids), 1, 1<<22) })
	step("timeout", func() (err error) { spec.Timeout, err = config.ParseTimeout(c.String("timeout")); return err })
	step("memory", func() (err error) { spec.Memory, err = config.ParseMemory(c.String("memory")); return err })
	step("brief", func() (err error) { spec.Brief, err = readBrief(c.String("brief")); return err })

	// A lane remembers these as text.
	if err == nil && !utf8.ValidString(strings.Join(slices.Concat(spec.Command, spec.Owned, spec.Env, spec.Mounts), " ")) {
		err = fault.Input("an argument is not UTF-8 text").Hint("name an odd file by its directory or a glob")
	}
	return req, err
}

func between(n, least, most float64) error {
	if math.IsNaN(n) || n < least || n > most {
		return fault.Input("must be from %g to %.0f", least, most)
	}
	return nil
}

func readBrief(name string) (string, error) {
	f := os.Stdin
	if name != "-" {
		var err error
		if f, err = os.Open(name); err != nil {
			return "", fault.Input("%w", err).Hint("name a file, or - to read the brief from stdin")
		}
		defer f.Close()
	}
	data, err := io.ReadAll(io.LimitReader(f, maxBrief+1))
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	switch {
	case err != nil:
		return "", err
	case len(data) > maxBrief:
		return "", fault.Input("%s is over 1 MiB", name).Hint("keep long material in the repository, and refer to it")
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return "", fault.Input("%s is not UTF-8 text", name).Hint("save it as UTF-8, not UTF-16 or a Windows code page")
	case len(bytes.TrimSpace(data)) == 0:
		return "", fault.Input("%s is empty", name).Hint("write the task in it, or drop --brief")
	}
	return string(data), nil
}
