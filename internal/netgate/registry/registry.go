// Package registry expands presets, such as @npm and @maven, into entries that let a
// lane install packages and not publish any. Call Resolve, which asks the preset's tool
// which registry it is configured to use. Maven and Gradle cannot be asked, so for those
// it reads Maven's settings.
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

// Run runs a program. If the program fails, the error should include its standard
// error, as text or in an *exec.ExitError, because cargo prints its answer only there.
type Run func(ctx context.Context, argv []string) (stdout []byte, err error)

// Registry is what a preset expands to. It never holds the user name, password or
// query of a registry's URL. A token in the URL's path does remain in Env and Files; see
// MayHoldToken.
type Registry struct {
	Allowed []string          // read-only allowed_domains entries
	Env     []string          // points the lane's tool at the same registry
	Files   map[string]string // config files, by path below the lane's HOME
	// Mirrors has, for the host of a public registry, the URL that stands in for it. Lock
	// files and some tools name the public host, whatever is configured.
	Mirrors map[string]string
	// NPM is the URL of @npm's main registry.
	NPM string
	// InImage is true if the image's tool answered, and not the host's. A repository may
	// have chosen the image, so these answers are untrusted.
	InImage bool
}

// A tool is the package manager behind a preset.
type tool struct {
	programs []string // its usual names, or nil if ask runs no program
	ask      func(*query, context.Context) error
}

var tools = map[string]tool{
	"@go":    {[]string{"go"}, (*query).askGo},
	"@npm":   {[]string{"npm"}, (*query).askNPM},
	"@pip":   {[]string{"pip", "pip3", "uv"}, (*query).askPip},
	"@cargo": {[]string{"cargo"}, (*query).askCargo},

	"@maven":  {nil, (*query).askMaven},
	"@gradle": {nil, (*query).askGradle},
}

var errNoRegistry = errors.New("it uses no registry over HTTP")

// A query builds a Registry from one tool's answers.
type query struct {
	Registry
	program string
	run     Run
}

// Resolve asks the preset's tool on the host, or the one in the image if the host has
// none. If the host's tool exists but fails, Resolve fails too, because the image's
// could name a different registry.
func Resolve(ctx context.Context, preset string, host, image Run) (Registry, error) {
	t, ok := tools[preset]
	if !ok {
		return Registry{}, fault.Input("%q is not a registry preset", preset)
	}
	q := t.find(ctx, host)
	if q == nil {
		q = t.find(ctx, image)
		if q != nil {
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
		err = errNoRegistry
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

// find returns a query for the first of the tool's programs that run can start, or
// nil.
func (t tool) find(ctx context.Context, run Run) *query {
	if t.programs == nil {
		return &query{program: "Maven"} // both such tools follow its settings
	}
	if run == nil {
		return nil
	}
	for _, program := range t.programs {
		version := "--version"
		if program == "go" {
			version = "version"
		}
		if _, err := run(ctx, []string{program, version}); err == nil {
			return &query{program: program, run: run}
		}
	}
	return nil
}

func (q *query) output(ctx context.Context, args ...string) (string, error) {
	out, err := q.run(ctx, append([]string{q.program}, args...))
	return string(out), err
}

// allow lets the lane download from the site of a URL, and returns the URL without its
// credentials and query. It returns "" for a URL that has no DownloadEntries.
func (q *query) allow(untrusted string) string {
	return q.allowWith(DownloadEntries, untrusted)
}

// allowWith is allow with the entries that entriesFor gives for the URL.
func (q *query) allowWith(entriesFor func(location string) []string, untrusted string) string {
	entries := entriesFor(untrusted)
	u, err := url.Parse(untrusted)
	if err != nil || len(entries) == 0 {
		return ""
	}
	for _, entry := range entries {
		if !slices.Contains(q.Allowed, entry) {
			q.Allowed = append(q.Allowed, entry)
		}
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// mirror makes location stand in for each public host that the tool does not use itself.
// Call it after allow. It leaves out a location that may hold a token, which the gate's
// redirect would hand to any lane.
func (q *query) mirror(location string, publicHosts ...string) {
	u, err := url.Parse(location)
	if err != nil || rule.MayHoldToken(u.EscapedPath()) {
		return
	}
	for _, host := range publicHosts {
		if slices.Contains(q.Allowed, "GET,HEAD "+host) {
			continue
		}
		if q.Mirrors == nil {
			q.Mirrors = map[string]string{}
		}
		q.Mirrors[host] = location
	}
}

// hostOf returns the host of a URL, or "".
func hostOf(location string) string {
	u, err := url.Parse(location)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// setenv sets a variable for the lane, unless value is empty.
func (q *query) setenv(name, value string) {
	value = strings.TrimSpace(value)
	if value != "" {
		q.Env = append(q.Env, name+"="+value)
	}
}
