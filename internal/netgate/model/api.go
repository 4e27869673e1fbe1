// Package model lets a lane take model turns at a vendor's API or a gateway to it, and nothing else. Call Named
// for the API and put it in Terms. Ask Terms.Serves about each request, and then pass it to
// Guard.Read. After an upgrade, pass the connection to Guard.WebSocket.
//
// What is refused is whatever would make the API reach the web or another server. Paths, tools
// and WebSocket messages pass by list. Other fields and content blocks pass even if they are
// unknown, because agents add them often, but the same rules hold inside them: see roleOf.
// That does not stop a new way out that is neither a tool nor named like an address.
package model

import "slices"

// An API describes what a lane may send to one vendor.
type API struct {
	kind string
	// root is the path of the vendor's base URL. The routes lie beneath it.
	root   string
	routes []route
	// readParameters, if there are any, are the only ones that the query of a GET may have.
	readParameters []string
	// messages are the types of the WebSocket messages that the lane may send.
	messages []string

	// tools are the types of the tools that run in the lane, or that reach nothing beyond the
	// model. searchTools are those that Terms.Search adds. A type may have a date after it.
	tools, searchTools []string
	// toolsByKey says that a tool has no type: each of its keys names one.
	toolsByKey bool
	// toolLimits and routeLimits keep a search from fetching any page that the model names.
	// Where the API has such settings, a search tool or a search route must have one of them.
	toolLimits, routeLimits []setting
	// sources are the types of source that keep an image, a document or a shell within the request or the lane.
	sources []string
	// refusedTypes are the beginnings of types that are refused wherever they stand.
	refusedTypes []string
	// quotingTypes are the types of the blocks whose address only says where a text came from.
	quotingTypes []string
	// fields are the fields that have a role, at any depth outside opaque data.
	fields fields
	// check, if it is set, judges the request itself once its fields have passed.
	check func(top object) error
}

// A setting is a field with its value as JSON.
type setting struct{ name, value string }

var apis = []*API{anthropic, openAI, openAIChat, gemini, bedrock}

// Kinds returns the names that Named knows.
func Kinds() (kinds []string) {
	for _, api := range apis {
		kinds = append(kinds, api.kind)
	}
	return kinds
}

// Named returns the API of that kind, or nil if there is none.
func Named(kind string) *API {
	i := slices.IndexFunc(apis, func(api *API) bool { return api.kind == kind })
	if i < 0 {
		return nil
	}
	return apis[i]
}

// Terms say what one lane may ask of an API.
type Terms struct {
	API *API
	// Base is the escaped path of a gateway's base URL, which may be "/". It is "" for the vendor's own.
	Base string
	// Search is the person's opt-in to the vendor's own web search. It never lets
	// the vendor fetch an address of the lane's choice.
	Search bool
}
