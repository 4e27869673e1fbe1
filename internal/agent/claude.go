package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// claudeEvent is a line of Claude Code's stream-json.
type claudeEvent struct {
	Type, Subtype, Model string
	// Parent is set on the events of a subagent.
	Parent  string `json:"parent_tool_use_id"`
	Message struct{ Content claudeContent }

	// Error is set on a retry, and on a message that Claude Code itself wrote about an API error.
	Error       string
	ErrorStatus int `json:"error_status"`
	Attempt     int
	MaxRetries  int `json:"max_retries"`

	IsError bool `json:"is_error"`
	Errors  []string
}

type claudeBlock struct {
	Type, Text, Name string
	Input            map[string]any
	Content          claudeContent
	IsError          bool `json:"is_error"`
}

// claudeContent is a list of blocks, or a string that stands for one text block.
type claudeContent []claudeBlock

func (c *claudeContent) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = claudeContent{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]claudeBlock)(c))
}

func renderClaude(line []byte, out *printer) error {
	var e claudeEvent
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	switch {
	case e.Type == "system" && e.Subtype == "init":
		out.step("model %s", e.Model)
	case e.Type == "system" && e.Subtype == "api_retry" && e.ErrorStatus == 0:
		out.problem("the API did not answer; retry %d of %d", e.Attempt, e.MaxRetries)
	case e.Type == "system" && e.Subtype == "api_retry":
		out.problem("the API answered %d (%s); retry %d of %d", e.ErrorStatus, e.Error, e.Attempt, e.MaxRetries)
	case e.Type == "result" && e.IsError && e.Subtype != "success": // an API error has the subtype "success", and was already printed as a message
		out.problem("%s", cmp.Or(strings.Join(e.Errors, "; "), e.Subtype))
	}
	for _, block := range e.Message.Content {
		isAssistantText := e.Type == "assistant" && block.Type == "text"
		switch {
		case isAssistantText && e.Error != "":
			out.problem("%s", block.Text)
		case isAssistantText && e.Parent != "":
			out.step("subagent: %s", block.Text)
		case isAssistantText:
			out.message(block.Text)
		case block.Type == "tool_use":
			out.step("%s %s", block.Name, mainArgument(block.Input))
		case block.Type == "tool_result" && block.IsError && len(block.Content) > 0:
			out.problem("%s", block.Content[0].Text)
		}
	}
	return nil
}

// mainArgument returns the argument of a tool call that best describes the call, or "".
func mainArgument(input map[string]any) string {
	for _, name := range []string{"command", "file_path", "notebook_path", "pattern", "url", "query", "description"} {
		if value, ok := input[name].(string); ok {
			return trimWorktree(value)
		}
	}
	return ""
}

// trimWorktree makes a path inside the lane's worktree relative to it.
func trimWorktree(path string) string { return strings.TrimPrefix(path, layout.Worktree+"/") }
