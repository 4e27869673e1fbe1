package channel

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/toolhost"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// maxResult is how many characters of a tool's result are shown: a page of read_url, which takes three messages.
const maxResult = 11000

// toolNames lists the tools that there are now, whether or not the settings turn them on.
func toolNames(r *runner.Runner) (names []string) {
	for _, tool := range tools.New(&tools.Host{Dir: r.Dirs.Tools(), MayCreate: true}, func(error) {}).List() {
		names = append(names, tool.Name)
	}
	return names
}

// withToolbox opens a toolbox for one command, with the allowlist that holds for every
// repository. It closes the toolbox afterwards, so that an idle laneward serve keeps no container.
func withToolbox(use func(*session, context.Context, *toolhost.Toolbox, request) (Message, error)) action {
	return func(s *session, ctx context.Context, r request) (Message, error) {
		box, err := s.Runner.Tools.Open(ctx, allowlist.Scope{Everywhere: true}, r.by)
		if err != nil {
			return nil, err
		}
		m, err := use(s, ctx, box, r)
		if err := box.Close(); err != nil {
			s.warn(err)
		}
		return m, err
	}
}

func (s *session) listTools(_ context.Context, box *toolhost.Toolbox, _ request) (m Message, err error) {
	for _, tool := range box.Tools.List() {
		if slices.Contains(s.toolsAtStart, tool.Name) {
			m = m.literal("/tool %s", tool.Usage())
		}
	}
	return m, nil
}

func (s *session) callTool(ctx context.Context, box *toolhost.Toolbox, r request) (Message, error) {
	tool, err := box.Tools.Find(r.first)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(s.toolsAtStart, tool.Name) {
		return Message{}.say("%s is new, and is offered once laneward serve has been restarted.", tool.Name), nil
	}
	args, err := tools.ParseArguments(tool, argumentWords(tool, r.rest))
	if err != nil {
		return nil, err
	}
	return toolResult(box.Tools.Call(ctx, tool.Name, args)), nil
}

var nextKey = lazyregexp.New(`\s+([\w-]+)=`)

// argumentWords splits text before each KEY= that names a parameter of the tool. So a value
// with spaces needs no quotes, which a phone would turn into typographic ones.
func argumentWords(tool tools.Tool, text string) (words []string) {
	if text == "" {
		return nil
	}
	start := 0
	for _, at := range nextKey.FindAllStringSubmatchIndex(text, -1) {
		spaceStart, keyStart, keyEnd := at[0], at[2], at[3]
		if slices.ContainsFunc(tool.Parameters, func(p tools.Parameter) bool { return p.Name == text[keyStart:keyEnd] }) {
			words = append(words, text[start:spaceStart])
			start = keyStart
		}
	}
	return append(words, text[start:])
}

func toolResult(result tools.Result) (m Message) {
	switch {
	case result.ApprovalID != "":
		return m.say("%s has not run. It needs approval, and you will be asked.", result.Tool)
	case result.Success:
		return m.say("%s gave:", result.Tool).quote(result.Text(), maxResult)
	}
	return m.say("%s failed:", result.Tool).quote(result.Text(), maxResult)
}
