package model

import (
	"slices"
	"strings"
)

// Gateways such as LiteLLM and OpenRouter read more of a request than the vendor does, in every API
// that they serve. These folded names give one another server, another account, a place to log
// the request to, a tool of some vendor behind it, or an error to answer with.
var (
	gatewaySettings = []string{
		"userconfig", "modellist", "routersettingsoverride", "customllmprovider", "extrabody", "extraquery",
		"organization", "preset", "plugins", "promptid", "datasources", "vectorstoreid", "vectorstoreids",
		"websearch", "websearchoptions", "searchparameters", "enablesearch", "enterprisewebsearch",
		"googlesearch", "googlesearchretrieval", "googlemaps", "urlcontext", "codeexecution", "cachedcontent",
		"ddsite", "mockresponse",
	}
	gatewayBeginnings = []string{
		"litellm", "userapikey", "aws", "azure", "vertex", "s3", "gcs",
		"langfuse", "langsmith", "arize", "braintrust", "posthog", "weave", "newrelic",
	}
	gatewayEndings = []string{
		"apibase", "baseurl", "host", "apikey", "secretkey", "publickey", "credentials", "workspaceid",
		"header", "headers", "callback", "callbacks", "fallbackdict", "policyfallbacks", "windowfallbacks",
	}
)

func isGatewaySetting(folded string) bool {
	return slices.Contains(gatewaySettings, folded) ||
		slices.ContainsFunc(gatewayBeginnings, func(beginning string) bool { return strings.HasPrefix(folded, beginning) }) ||
		hasEnding(folded, gatewayEndings)
}

// labelField returns a field of a request's metadata, where a gateway looks for its settings too.
func labelField(name string) field {
	folded := fold(name)
	if isGatewaySetting(folded) || strings.HasSuffix(folded, "webhookurl") {
		return field{name: name, role: forbidden}
	}
	return field{name: name, role: opaque}
}

// gatewayHeaderEndings end the folded names of the headers that choose the server behind a gateway.
var gatewayHeaderEndings = []string{"customhost", "targeturl", "baseurl", "apibase", "portkeyconfig", "forwardheaders"}

// isGatewayHeader reports whether a header could send a request elsewhere. LiteLLM hands "X-Pass-NAME" on as NAME.
func isGatewayHeader(name string) bool {
	return hasEnding(fold(name), gatewayHeaderEndings) || strings.HasPrefix(strings.ToLower(name), "x-pass-")
}

func hasEnding(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
