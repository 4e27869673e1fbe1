package modelapi

import "strings"

// A call is a model's use of one tool.
type call struct {
	name  string
	input any
}

// A toolSet is what one agent calls its tools.
type toolSet struct {
	run    func(command string) call
	create func(path, line string) call
	// mcpPrefix comes before the name of one of Laneward's tools.
	mcpPrefix string
}

var (
	claudeTools = toolSet{
		run:       func(command string) call { return call{"Bash", object{"command": command}} },
		create:    func(path, line string) call { return call{"Write", object{"file_path": path, "content": line + "\n"}} },
		mcpPrefix: "mcp__laneward__",
	}
	codexTools = toolSet{
		run:       func(command string) call { return call{"exec_command", object{"cmd": command}} },
		create:    func(path, line string) call { return call{"apply_patch", patchThatAdds(path, line)} },
		mcpPrefix: "mcp__laneward__",
	}
	geminiTools = toolSet{
		run: func(command string) call { return call{"run_shell_command", object{"command": command}} },
		create: func(path, line string) call {
			return call{"write_file", object{"file_path": path, "content": line + "\n"}}
		},
		mcpPrefix: "mcp_laneward_",
	}
)

// openCodeTools returns the tools that OpenCode offers in r. It has OpenAI's models edit with patches.
func openCodeTools(r Request) toolSet {
	return toolSet{
		run: func(command string) call { return call{"bash", object{"command": command, "description": "Run it"}} },
		create: func(path, line string) call {
			if r.Offers("apply_patch") {
				return call{"apply_patch", object{"patchText": patchThatAdds(path, line)}}
			}
			return call{"write", object{"filePath": path, "content": line + "\n"}}
		},
		mcpPrefix: "laneward_",
	}
}

func patchThatAdds(path, line string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch"
}

// Offers reports whether the request offers the model a tool of that name.
func (r Request) Offers(tool string) bool { return strings.Contains(r.Body, `"name":"`+tool+`"`) }

func (r Request) isFromOpenCode() bool {
	return strings.Contains(r.Header.Get("User-Agent"), "opencode")
}

// calls returns the turn's tool calls for the agent that sent r. usual are the tools of the API's own agent.
func (t Turn) calls(r Request, usual toolSet) (calls []call) {
	tools := usual
	if r.isFromOpenCode() {
		tools = openCodeTools(r)
	}
	if t.Run != "" {
		calls = append(calls, tools.run(t.Run))
	}
	if t.Create != "" {
		calls = append(calls, tools.create(t.Create, t.Content))
	}
	if t.Tool != "" {
		calls = append(calls, call{tools.mcpPrefix + t.Tool, t.Arguments})
	}
	return calls
}
