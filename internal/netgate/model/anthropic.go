package model

// anthropic is the Messages API, with what Claude Code reads beside it.
var anthropic = &API{
	kind: "anthropic",
	routes: []route{
		{method: "POST", path: "/v1/messages"},
		{method: "POST", path: "/v1/messages/count_tokens"},
		{method: "GET", path: "/v1/models"},
		{method: "GET", path: "/v1/models/{id}"},
		{method: "GET", path: "/api/claude_code/settings"},
		{method: "GET", path: "/api/claude_code/policy_limits"},
		{method: "GET", path: "/api/web/domain_info"}, // WebFetch asks whether a domain is blocked, then fetches from the lane
		{method: "GET", path: "/api/hello"},
		{method: "HEAD", path: "/api/hello"},
	},
	tools: []string{
		"", "custom", "bash", "text_editor", "memory", "wait", "computer", "computer_toolset", "browser_toolset",
		"tool_reference", "tool_definition", // these only name or wrap another tool
		// These run at the vendor, but only search the request's own tools or ask another model.
		"tool_search_tool_regex", "tool_search_tool_bm25", "advisor",
	},
	searchTools:  []string{"web_search"},
	sources:      []string{"base64", "text", "content"},
	refusedTypes: []string{"mcp_tool", "web_fetch", "code_execution", "container"},
	quotingTypes: []string{"search_result", "web_search_result"},
	fields:       index(anthropicFields),
}

var anthropicFields = map[role][]string{
	forbidden:  {"mcp_servers", "container", "file_id"},
	toolList:   {"tools"},
	tool:       {"tool", "definition"}, // of a tool that is added in mid-conversation
	source:     {"source"},
	modelName:  {"model"},
	opaque:     {"input", "input_examples", "classifier_context", "citations", "caller", "tabs", "state_changes"},
	objectType: {"type"},
}
