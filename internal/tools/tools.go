// Package tools is what the network tools take, do and say, whoever calls
// them. It knows neither the gate nor the container: a Host hands it both.
// Arguments, and all that comes back from the network, are hostile.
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
	// Confirm says that a call runs only once a person has approved it.
	Confirm bool `json:"needs_approval"`

	// vet refuses a call that could not run, before a person is asked about it.
	vet func(*Host, Arguments) error
	// run may return text beside an error, such as the body of a 404.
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
	Argv           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Limit is how long it may run, not counting its wait for the container.
	Limit time.Duration
}

// Host is all that tools have of the world, on behalf of one caller.
type Host struct {
	// Check returns nil if the caller's policy lists the host of a URL.
	Check func(url string) (*Refusal, error)
	// Refused puts on record a URL that Check kept from reaching the gate.
	Refused func(url string)
	// Run returns the exit code of a command, or context.DeadlineExceeded at its limit.
	// It is given one at a time.
	Run func(context.Context, Command) (int, error)
	// Ask opens an approval for a call, and does not wait for it.
	Ask func(ctx context.Context, tool string, args Arguments) (Approval, error)
	// Fate returns nil unless id is that of an approval which this caller opened.
	Fate func(ctx context.Context, id string) (*Fate, error)

	Search Search
	// Dir, if set, holds the tools that were created; MayCreate offers create_tool.
	Dir       string
	MayCreate bool
}

// Refusal says that a host is not allowed, and how a person allows it.
type Refusal struct {
	// Entry would allow it, and Fix is how to add that from a terminal.
	Entry, Fix string
	// Lane is the caller's, if it is one.
	Lane string
}

func (r *Refusal) Error() string {
	narrower := ""
	if r.Lane != "" {
		narrower = fmt.Sprintf("or, for this lane alone: /allow %s %s\n", r.Entry, r.Lane)
	}
	return fmt.Sprintf("%s is not in allowed_domains. A person can allow it by sending this line:\n\n/allow %[1]s\n\n"+
		"%sor in a terminal: %s\nDo not retry, and do not try another way, until someone has run it.", r.Entry, narrower, r.Fix)
}

// admit returns a URL as it was checked, unless the caller may not reach it.
func (h *Host) admit(raw string) (string, error) {
	url, err := webURL(raw)
	if err != nil {
		return "", err
	}
	refusal, err := h.Check(url)
	if refusal == nil {
		return url, err
	}
	h.Refused(url)
	return "", refusal
}

// Set is the tools of one caller, as they were when it was made.
type Set struct {
	host  *Host
	tools []Tool
	// turn is held by the call that runs, so that a caller cannot multiply what one may use.
	turn chan struct{}
}

func builtIn() []Tool {
	return []Tool{curlRequest(), readURL(), searchEngine(), restartSearchEngine(), createTool(), checkApproval()}
}

// New returns the tools that host offers. A created tool that cannot be read
// is left out, with a warning.
func New(host *Host, warn func(error)) *Set {
	off := map[string]bool{createToolName: !host.MayCreate, checkApprovalName: !host.MayCreate && host.Search.Restart == nil}
	tools := slices.DeleteFunc(builtIn(), func(t Tool) bool { return off[t.Name] })
	return &Set{host: host, tools: append(tools, discover(host.Dir, warn)...), turn: make(chan struct{}, 1)}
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
	if err != nil || !t.Confirm {
		return s.finish(ctx, t, args, err)
	}
	approval, err := s.host.Ask(ctx, name, args)
	if err != nil {
		return failed(name, err)
	}
	return Result{Tool: name, ApprovalID: approval.ID, Error: fmt.Sprintf(
		"%s has not run: it waits for a person's approval, under the id %s, for up to %.0f minutes. They can send this line:\n\n/approve %[2]s\n\n"+
			"or in a terminal: laneward approve %[2]s\nIt then runs once, with these arguments. Do not call it again; %[4]s tells you what became of it.",
		name, approval.ID, ApprovalLife.Minutes(), checkApprovalName)}
}

// RunApproved runs the call that a person has approved. The caller makes sure that this happens once.
func (s *Set) RunApproved(ctx context.Context, a Approval) Result {
	t, args, err := s.prepare(a.Tool, a.Arguments)
	return s.finish(ctx, t, args, err)
}

func (s *Set) prepare(name string, args Arguments) (Tool, Arguments, error) {
	t, err := s.Find(name)
	if err != nil {
		return Tool{Name: name}, nil, err
	}
	if args, err = t.complete(args); err == nil && t.vet != nil {
		err = t.vet(s.host, args)
	}
	return t, args, err
}

// finish runs a call, unless it could not be prepared.
func (s *Set) finish(ctx context.Context, t Tool, args Arguments, err error) Result {
	if err != nil {
		return failed(t.Name, err)
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return failed(t.Name, context.Cause(ctx))
	}
	text, err := t.run(ctx, s.host, args)
	result := Result{Tool: t.Name, Success: true}
	if err != nil {
		result = failed(t.Name, err)
	}
	result.Result = strings.ToValidUTF8(text, "\uFFFD")
	return result
}

func failed(name string, err error) Result {
	text := err.Error()
	if hint := fault.HintOf(err); hint != "" {
		text += "\nhint: " + hint
	}
	return Result{Tool: name, Error: strings.ToValidUTF8(text, "\uFFFD")}
}
