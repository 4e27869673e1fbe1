package attempt

import (
	"io"
	"math"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/plain"
)

// agentOutput sends an agent's output to the log and to the person, and watches it for a question and its last message.
type agentOutput struct {
	log        io.Writer
	prompt     string
	onTerminal bool
	markers    []*lane.Markers // one for each stream, stdout first
	tails      []*agent.Tail   // one for each stream, stdout first
	// events turns a preset's JSON events into lines, and stderr drops the lines that the
	// preset hides. They are nil for an agent that prints plain text.
	events, stderr *agent.ProgressWriter
}

// connectAgent returns the agent's command with its streams connected. With a
// prompt the agent is unattended: it reads the prompt, and its output is shown as
// plain text. Without one it has the caller's stdin and terminal.
func connectAgent(planned plan.Agent, streams container.Streams, prompt string, log io.Writer) (sandbox.Command, *agentOutput) {
	command := sandbox.Command{Argv: planned.Command, Stdin: streams.Stdin, Terminal: streams.Terminal, Signals: streams.Signals}
	if prompt != "" {
		command.Stdin, command.Terminal = strings.NewReader(prompt), nil
	}
	output := &agentOutput{log: log, prompt: prompt, onTerminal: command.Terminal != nil}
	command.Stdout = output.stream(streams.Stdout)
	if streams.Stderr != nil {
		command.Stderr = output.stream(streams.Stderr)
	}
	if planned.Preset != nil && planned.Preset.PrintsJSON() {
		// Stderr must be a stream of its own, or its lines could land inside an event.
		if command.Stderr == nil {
			command.Stderr = output.stream(streams.Stdout)
		}
		output.events = planned.Preset.ProgressWriter(command.Stdout)
		output.stderr = planned.Preset.StderrWriter(command.Stderr)
		command.Stdout, command.Stderr = output.events, output.stderr
	}
	command.KillAtOnce = planned.Preset != nil && planned.Preset.KillAtOnce
	return command, output
}

// stream returns the writer for one of the agent's streams, which the person sees on screen.
func (o *agentOutput) stream(screen io.Writer) io.Writer {
	markers := &lane.Markers{Brief: o.prompt}
	o.markers = append(o.markers, markers)
	tail := new(agent.Tail)
	o.tails = append(o.tails, tail)
	screen = logs.NewCapped(screen, math.MaxInt) // its writes never fail, so a closed pager does not end the lane
	if o.onTerminal {
		return io.MultiWriter(o.log, screen, plain.NewWriter(io.MultiWriter(markers, tail)))
	}
	return io.MultiWriter(o.log, plain.NewWriter(io.MultiWriter(screen, markers, tail)))
}

// lastWords returns a preset's last message. For a plain command it returns the end of its stdout,
// or of its stderr if it printed nothing else. Call it after finish.
func (o *agentOutput) lastWords() string {
	if o.events != nil {
		return o.events.LastMessage()
	}
	for _, tail := range o.tails {
		if text := tail.Text(); strings.TrimSpace(text) != "" {
			return text
		}
	}
	return ""
}

// outcome returns what a preset's agent has said of its run so far. A plain command says nothing.
func (o *agentOutput) outcome() agent.Outcome {
	if o.events == nil {
		return agent.Outcome{}
	}
	return o.events.Outcome()
}

// finish ends the output, and returns the question in it, or "".
func (o *agentOutput) finish() string {
	watched := o.markers
	if o.events != nil {
		_ = o.events.Close() // the writers beneath these do not fail
		_ = o.stderr.Close()
		// The model speaks on stdout. Some agents copy their tools' errors to stderr.
		watched = watched[:1]
	}
	for _, markers := range watched {
		if question := markers.Question(); question != "" {
			return question
		}
	}
	return ""
}
