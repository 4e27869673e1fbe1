// Package registry expands @go, @npm, @pip and @cargo by asking each tool which
// registry it is configured with. It knows no hosts of its own.
package registry

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// Run runs a program. When the program fails, the error should carry its
// standard error, as text or as an *exec.ExitError: cargo answers only there.
type Run func(ctx context.Context, argv []string) (stdout []byte, err error)

// Registry is what a preset stands for. It holds no user name, password or
// query from a registry's URL. For a token in the URL's path, see MayHoldToken.
type Registry struct {
	Allowed []string          // allowed_domains entries
	Env     []string          // points the lane's tool at the same registry
	Files   map[string]string // the same, where no variable can; paths are below the lane's HOME
	// InImage says that the image's tool answered. A repository may have chosen the image, and so the answers.
	InImage bool
}

type tool struct {
	programs []string // its usual names
	ask      func(*inquiry, context.Context) error
}

var tools = map[string]tool{
	"@go":    {[]string{"go"}, (*inquiry).askGo},
	"@npm":   {[]string{"npm"}, (*inquiry).askNPM},
	"@pip":   {[]string{"pip", "pip3"}, (*inquiry).askPip},
	"@cargo": {[]string{"cargo"}, (*inquiry).askCargo},
}

// An inquiry collects one tool's answers.
type inquiry struct {
	Registry
	program string
	run     Run
}

// Resolve asks the preset's tool on the host, or in the image if the host has
// none. A tool that is present and fails is an error, since the other one could
// name a different registry.
func Resolve(ctx context.Context, preset string, host, image Run) (Registry, error) {
	t, ok := tools[preset]
	if !ok {
		return Registry{}, fault.Input("%q is not a registry preset", preset)
	}
	q := t.find(ctx, host)
	if q == nil {
		if q = t.find(ctx, image); q != nil {
			q.InImage = true
		}
	}
	if err := ctx.Err(); err != nil {
		return Registry{}, err
	}
	if q == nil {
		return Registry{}, fault.Input("%s needs %s, which neither this host nor the lane's image has", preset, t.programs[0]).
			Hint("use an image that has it, or allow the registry's host by name")
	}
	err := t.ask(q, ctx)
	if err == nil && len(q.Allowed) == 0 {
		err = errors.New("it uses no registry over HTTP")
	}
	if ctx.Err() != nil {
		return Registry{}, ctx.Err()
	}
	if err != nil {
		return Registry{}, fault.Input("%s: ask %s for its registry: %w", preset, q.program, err).
			Hint("check the settings of %s, or allow the registry's host by name", q.program)
	}
	return q.Registry, nil
}

// find returns nil if run cannot start the tool.
func (t tool) find(ctx context.Context, run Run) *inquiry {
	if run == nil {
		return nil
	}
	for _, program := range t.programs {
		version := "--version"
		if program == "go" {
			version = "version"
		}
		if _, err := run(ctx, []string{program, version}); err == nil {
			return &inquiry{program: program, run: run}
		}
	}
	return nil
}

func (q *inquiry) output(ctx context.Context, args ...string) (string, error) {
	out, err := q.run(ctx, append([]string{q.program}, args...))
	return string(out), err
}

// allow adds the host of an http or https URL, and returns the URL without its
// credentials. For anything else, a wildcard included, it returns "".
func (q *inquiry) allow(untrusted string) string {
	u, err := url.Parse(untrusted)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	hostport := u.Host
	if u.Port() == "" {
		hostport += ":443" // Entry gives the bare name, which covers port 80 too
	}
	t, err := rule.ParseTarget(hostport)
	if err != nil {
		return ""
	}
	if !slices.Contains(q.Allowed, t.Entry()) {
		q.Allowed = append(q.Allowed, t.Entry())
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// setenv sets a variable for the lane, unless value is empty.
func (q *inquiry) setenv(name, value string) {
	if value = strings.TrimSpace(value); value != "" {
		q.Env = append(q.Env, name+"="+value)
	}
}
