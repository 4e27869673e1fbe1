package agent

import "encoding/json"

// codexEvent is a line of `codex exec --json`.
type codexEvent struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct {
		Type, Text, Message, Status string
		Command                     string
		Output                      string `json:"aggregated_output"`
		ExitCode                    int    `json:"exit_code"`
		Changes                     []struct{ Path, Kind string }
		Server, Tool, Query         string
	}
}

func renderCodex(line []byte, out *printer) error {
	var e codexEvent
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	item := e.Item
	switch e.Type + " " + item.Type {
	case "error ":
		out.problem("%s", e.Message)
	case "turn.failed ":
		out.problem("gave up: %s", e.Error.Message)
	case "item.completed error":
		out.problem("%s", item.Message)
	case "item.completed agent_message":
		out.message(item.Text)
	case "item.started command_execution":
		out.step("run %s", item.Command)
	case "item.completed command_execution":
		if item.ExitCode != 0 {
			out.problem("exit code %d: %s", item.ExitCode, item.Output)
		}
	case "item.completed file_change":
		for _, change := range item.Changes {
			if item.Status == "failed" {
				out.problem("could not %s %s", change.Kind, trimWorktree(change.Path))
			} else {
				out.step("%s %s", change.Kind, trimWorktree(change.Path))
			}
		}
	case "item.started mcp_tool_call":
		out.step("%s %s", item.Server, item.Tool)
	case "item.completed web_search":
		out.step("search %s", item.Query)
	}
	return nil
}
