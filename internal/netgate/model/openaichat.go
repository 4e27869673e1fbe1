package model

import "slices"

// openAIChat is OpenAI's Chat Completions, which most gateways and local servers speak too.
// It has no search that keeps to an index, so Terms.Search adds nothing.
var openAIChat = &API{
	kind: "openai-chat",
	root: "/v1",
	routes: []route{
		{method: "POST", path: "/chat/completions"},
		{method: "GET", path: "/models"},
		{method: "GET", path: "/models/{id}"},
	},
	tools: []string{"function", "custom", "allowed_tools"},
	fields: index(map[role][]string{
		forbidden:     {"web_search_options", "file_id", "container", "mcp_servers"},
		toolList:      {"tools"},
		tool:          {"tool_choice"},
		structure:     {"allowed_tools"},
		addressHolder: {"image_url", "video_url", "audio_url", "image", "video", "audio"},
		source:        {"source", "file_data", "data"},
		modelName:     {"model"},
		noted:         {"stream", "include_usage"},
		notedGroup:    {"stream_options"},
		opaque:        {"parameters", "arguments", "annotations"},
		objectType:    {"type"},
	}),
	check: checkStreamHasUsage,
}

// checkStreamHasUsage refuses a stream whose tokens could not be counted.
func checkStreamHasUsage(top object) error {
	streams := slices.ContainsFunc(top.noted, func(s setting) bool { return s.name == "stream" && s.value != "false" })
	if streams && !slices.Contains(top.group, setting{"include_usage", "true"}) {
		return unreadable("a stream must set stream_options.include_usage, so that its tokens are counted")
	}
	return nil
}
