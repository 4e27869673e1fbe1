package model

import "github.com/laneward/laneward/internal/util/lazyregexp"

// gemini is the Gemini API, whose requests are protocol buffers written as JSON.
var gemini = &API{
	kind:           "gemini",
	routes:         geminiRoutes("/v1beta", "/v1", "/v1alpha"),
	readParameters: []string{"pageSize", "pageToken", "page_size", "page_token"},
	toolsByKey:     true,
	tools:          []string{"functionDeclarations", "function_declarations", "computerUse", "computer_use"},
	searchTools:    []string{"googleSearch", "google_search", "googleSearchRetrieval", "google_search_retrieval"},
	fields: index(map[role][]string{
		// A cache or a file holds what the gate has not read, and a file's URI may be any address.
		forbidden: {"cached_content", "file_data", "file_uri", "mcp_servers"},
		toolList:  {"tools"},
		structure: {"google_search", "google_search_retrieval", "web_search"},
		modelName: {"model"},
		opaque:    {"args", "response", "parameters"},
	}).withCamelCase(),
}

// geminiModel has no colon, which would start the name of another method.
var geminiModel = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func geminiRoutes(versions ...string) (routes []route) {
	for _, version := range versions {
		model := version + "/models/{id}"
		routes = append(routes,
			route{method: "POST", path: model + ":generateContent", id: geminiModel},
			route{method: "POST", path: model + ":streamGenerateContent", id: geminiModel, query: "alt=sse"},
			route{method: "POST", path: model + ":countTokens", id: geminiModel},
			route{method: "GET", path: version + "/models"},
			route{method: "GET", path: model, id: geminiModel},
		)
	}
	return routes
}
