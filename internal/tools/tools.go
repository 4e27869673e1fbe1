// Package tools implements the network tools that a model can call, such as read_url
// and search_engine. Fill in a Host and call New, then Set.Call or Set.ServeMCP.
//
// The package imports neither the gate nor the container; the Host's functions stand
// for both. It treats arguments as hostile, and parses nothing from the network: package
// convert does that, in the container.
package tools

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
)

// Tool is one thing that a model can call.
type Tool struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Parameters  []Parameter `json:"parameters"`
	// NeedsApproval says that a call runs only once a person has approved it.
	NeedsApproval bool `json:"needs_approval"`

	// validate, if set, refuses a call that could not run, before a person is asked to
	// approve it.
	validate func(*Host, Arguments) error
	// run does the work. It may return text as well as an error, such as the body of a
	// 404.
	run func(context.Context, *Host, Arguments) (string, error)
}

// Result is the outcome of a call.
type Result struct {
	Tool    string `json:"toolName"`
	Success bool   `json:"success"`
	Result  string `json:"result"`
	Error   string `json:"error"`
	// ApprovalID is set if the call has not run, and waits for a person.
	ApprovalID string `json:"approval_id,omitempty"`
}

// Text is the result as a model or a person reads it.
func (r Result) Text() string {
	if r.Error == "" || r.Result == "" {
		return r.Error + r.Result
	}
	return r.Error + "\n\n" + r.Result
}

// Command is a program to run in the tool container.
type Command struct {
	// Laneward says that the program is this one, and that Argv holds only its arguments.
	Laneward bool
	// Env adds to the container's environment.
	Argv, Env      []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Timeout is how long it may run, not counting its wait for the container.
	Timeout time.Duration
}

// Host gives the tools their access to the policy, the container and approvals, on
// behalf of one caller.
type Host struct {
	// Check returns a nil Refusal if the caller's policy allows a request. The method is ""
	// if it is unknown, and then any entry for the URL's host will do.
	Check func(method, url string) (*Refusal, error)
	// LogRefused logs a request that Check refused, since the gate never sees it.
	LogRefused func(method, url string)
	// Run runs a command and returns its exit code, or context.DeadlineExceeded if it
	// reaches its Timeout. A Set never calls it concurrently.
	Run func(context.Context, Command) (int, error)
	// RequestApproval opens an approval for a call, and does not wait for it.
	RequestApproval func(ctx context.Context, tool string, args Arguments) (Approval, error)
	// ApprovalStatus returns the status of an approval, or nil unless this caller opened it.
	ApprovalStatus func(ctx context.Context, id string) (*ApprovalStatus, error)

	Search Search
	// Dir, if set, holds the tools that create_tool saved. MayCreate turns create_tool on.
	Dir       string
	MayCreate bool
}

// Refusal says that a host or a request is not allowed, and how a person allows it.
type Refusal struct {
	// Entry is the allowed_domains entry that would allow it, and Fix is the command
	// that adds it.
	Entry, Fix string
	// Lane is the id of the calling lane, or "" if the caller is not a lane.
	Lane string
}

func (r *Refusal) Error() string {
	laneOnly := ""
	if r.Lane != "" {
		laneOnly = fmt.Sprintf("or, for this lane alone: /allow %s %s\n", r.Entry, r.Lane)
	}
	return fmt.Sprintf("%s is not in allowed_domains. A person can allow it by sending this line:\n\n/allow %[1]s\n\n"+
		"%sor in a terminal: %s\nDo not retry, and do not try another way, until someone has run it.", r.Entry, laneOnly, r.Fix)
}

// checkURL normalises a URL and returns it if the caller may reach it. Use the result,
// since that is what was checked.
func (h *Host) checkURL(method, raw string) (string, error) {
	url, err := normalizeURL(raw)
	if err != nil {
		return "", err
	}
	refusal, err := h.Check(method, url)
	if refusal == nil {
		return url, err
	}
	h.LogRefused(method, url)
	return "", refusal
}

// Set holds the tools of one caller. A tool that is saved after New is not in it.
type Set struct {
	host  *Host
	tools []Tool
	// running lets one call run at a time, so that a caller cannot multiply a call's
	// resource limits by making many.
	running chan struct{}
}

func builtIn() []Tool {
	return []Tool{curlRequest(), readURL(), searchEngine(), restartSearchEngine(), createTool(), checkApproval()}
}

// New returns the tools that host offers. A created tool that cannot be read
// is left out, with a warning.
func New(host *Host, warn func(error)) *Set {
	off := map[string]bool{
		createToolName: !host.MayCreate,
		// check_approval is of no use if no call can need approval.
		checkApprovalName: !host.MayCreate && host.Search.Restart == nil,
	}
	tools := slices.DeleteFunc(builtIn(), func(t Tool) bool { return off[t.Name] })
	tools = append(tools, loadSavedTools(host.Dir, warn)...)
	return &Set{host: host, tools: tools, running: make(chan struct{}, 1)}
}

// List returns the tools.
func (s *Set) List() []Tool { return slices.Clone(s.tools) }

// Find returns the tool of that name.
func (s *Set) Find(name string) (Tool, error) {
	var names []string
	for _, t := range s.tools {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	if name == createToolName {
		return Tool{}, fault.Input("%s is off", name).Hint(`set "tools": {"create_tool": true} in your own config.json`)
	}
	return Tool{}, fault.Input("there is no tool %.64q", name).Hint("the tools are %s", strings.Join(names, ", "))
}

// Call runs a tool, or opens an approval if the tool needs one.
func (s *Set) Call(ctx context.Context, name string, args Arguments) Result {
	t, args, err := s.prepare(name, args)
	if err != nil {
		return errorResult(name, err)
	}
	if !t.NeedsApproval {
		return s.run(ctx, t, args)
	}
	approval, err := s.host.RequestApproval(ctx, name, args)
	if err != nil {
		return errorResult(name, err)
	}
	return Result{Tool: name, ApprovalID: approval.ID, Error: fmt.Sprintf(
		"%s has not run: it waits for a person's approval, under the id %s, for up to %.0f minutes. They can send this line:\n\n/approve %[2]s\n\n"+
			"or in a terminal: laneward approve %[2]s\nIt then runs once, with these arguments. Do not call it again; %[4]s tells you what became of it.",
		name, approval.ID, ApprovalTimeout.Minutes(), checkApprovalName)}
}

// RunApproved runs a call that a person has approved. The caller must ensure that each
// approval runs only once.
func (s *Set) RunApproved(ctx context.Context, a Approval) Result {
	t, args, err := s.prepare(a.Tool, a.Arguments)
	if err != nil {
		return errorResult(a.Tool, err)
	}
	return s.run(ctx, t, args)
}

// prepare finds a tool and validates a call of it. It returns the arguments with their defaults.
func (s *Set) prepare(name string, args Arguments) (Tool, Arguments, error) {
	t, err := s.Find(name)
	if err != nil {
		return Tool{}, nil, err
	}
	args, err = t.checkArguments(args)
	if err == nil && t.validate != nil {
		err = t.validate(s.host, args)
	}
	return t, args, err
}

// run waits until no other call is running, and then runs a prepared one.
func (s *Set) run(ctx context.Context, t Tool, args Arguments) Result {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-ctx.Done():
		return errorResult(t.Name, context.Cause(ctx))
	}
	text, err := t.run(ctx, s.host, args)
	result := Result{Tool: t.Name, Success: true}
	if err != nil {
		result = errorResult(t.Name, err)
	}
	result.Result = strings.ToValidUTF8(text, "\uFFFD")
	return result
}

func errorResult(name string, err error) Result {
	text := err.Error()
	if hint := fault.HintOf(err); hint != "" {
		text += "\nhint: " + hint
	}
	return Result{Tool: name, Error: strings.ToValidUTF8(text, "\uFFFD")}
}
