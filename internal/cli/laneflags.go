package cli

import (
	"slices"

	"github.com/urfave/cli/v2"
)

// listFlag makes a flag that may be repeated.
func listFlag(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

func ownFlag() cli.Flag {
	return listFlag("own", "let the lane change `PATH`: a file, directory or ** glob from the repository's root")
}

func acceptFlag() cli.Flag {
	return listFlag("accept", "let `WHAT` pass: tests (edits to existing ones) or settings (checks that have gone)")
}

// laneFlags are the flags of run and add. invocation.request reads them.
func laneFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "brief", Usage: "give the agent `FILE` on its stdin; - reads ours"},
		ownFlag(),
		acceptFlag(),
		&cli.StringFlag{Name: "agent", Usage: "run the preset `NAME`: claude, codex, gemini, opencode or one from your config"},
		&cli.StringFlag{Name: "model", Usage: "give the agent `MODEL`: fast, balanced, deep or a name"},
		boolFlag("read-only", "mount the worktree read-only"),
		&cli.StringFlag{Name: "base", Usage: "start from `REV`", DefaultText: "HEAD"},
		boolFlag("dirty", "start from the checkout as it is, with uncommitted and untracked files"),
		listFlag("after", "wait for the lane `ID` to complete, and start from its changes"),
		boolFlag("remote", "run the lane as a Job on your Kubernetes cluster"),
		boolFlag("local", "run a remote lane on this machine from now on"),
		boolFlag("dry-run", "with --remote: print the Job, and make no lane"),
		listFlag("allow", "let the lane reach `DOMAIN`, or a part of it: GET,HEAD HOST/PATH/"),
		listFlag("map-host", "dial an allowed name elsewhere: `NAME:PORT=ADDRESS:PORT`"),
		listFlag("secret", "let the lane use a secret at a domain, without seeing it: `NAME=DOMAIN`"),
		listFlag("publish", "give you a host loopback port that leads to the lane's `PORT`"),
		listFlag("env", "pass or set a variable: `NAME[=VALUE]`"),
		listFlag("mount", "show a host path, read-only: `HOST_PATH[:PATH]`"),
		boolFlag("db", "start the lane's PostgreSQL at once, not at its first connection"),
		boolFlag("no-db", "give the lane no PostgreSQL"),
		&cli.StringFlag{Name: "image", Usage: "use `IMAGE` as the base image"},
		&cli.StringFlag{Name: "timeout", Usage: "stop the agent or a setup command after `DURATION`", DefaultText: "1h"},
		&cli.IntFlag{Name: "attempts", Usage: "try up to `N` times", DefaultText: "1, or 3 under the conductor"},
		&cli.StringFlag{Name: "budget", Usage: "ask you before going past `TOKENS`, input plus output, as in 500k or 2m", DefaultText: "none"},
		&cli.StringFlag{Name: "memory", Usage: "limit memory to `SIZE`", DefaultText: "4g"},
		&cli.Float64Flag{Name: "cpus", Usage: "limit the lane to `N` CPUs", DefaultText: "none"},
		&cli.IntFlag{Name: "pids", Usage: "limit processes and threads to `N`", DefaultText: "2048"},
		jsonFlag,
	}
}

// someLaneFlags returns the lane flags that have one of the names.
func someLaneFlags(names ...string) []cli.Flag {
	return slices.DeleteFunc(laneFlags(), func(f cli.Flag) bool { return !slices.Contains(names, f.Names()[0]) })
}
