package model

// openAI is the Responses API, with the search that Codex calls beside it.
var openAI = &API{
	kind: "openai",
	root: "/v1",
	routes: []route{
		{method: "POST", path: "/responses"},
		{method: "GET", path: "/responses", webSocket: true},
		{method: "POST", path: "/responses/compact"},
		{method: "POST", path: "/responses/input_tokens"},
		{method: "GET", path: "/models"},
		{method: "GET", path: "/models/{id}"},
		{method: "POST", path: "/alpha/search", search: true},
	},
	messages: []string{"response.create", "response.interrupt", "response.steer", "response.inject"},
	tools: []string{
		"function", "custom", "apply_patch", "local_shell", "shell", "computer", "computer_use_preview",
		// These only group or search the request's own tools.
		"namespace", "allowed_tools", "tool_search",
	},
	searchTools:  []string{"web_search"}, // web_search_preview ignores the limits below
	toolLimits:   []setting{{"external_web_access", `false`}, {"indexed_web_access", `true`}},
	routeLimits:  []setting{{"external_web_access", `false`}, {"external_web_access", `"indexed"`}},
	sources:      []string{"local"},
	refusedTypes: []string{"mcp_approval", "mcp_call", "mcp_list_tools", "code_interpreter", "container"},
	fields: index(map[role][]string{
		// A stored prompt or conversation holds what the gate has not read. A background response calls webhooks.
		forbiddenAtTop: {"prompt", "conversation", "background"},
		forbidden:      {"container", "file_id", "click"},
		toolList:       {"tools"},
		tool:           {"tool_choice"},
		source:         {"environment", "file_data"},
		modelName:      {"model"},
		noted:          {"external_web_access", "indexed_web_access"},
		notedGroup:     {"settings"},
		resultID:       {"ref_id"},
		opaque:         {"parameters", "arguments", "action", "annotations", "internal_chat_message_metadata_passthrough"},
		objectType:     {"type"},
	}),
}
