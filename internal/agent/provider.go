package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A Provider is one way in which an agent reaches a model. A lane uses one of its preset's providers.
type Provider struct {
	// Name tells it from the preset's other providers. A lane remembers it.
	Name string `json:"name"`
	// When names a variable that chooses this provider by being set, such as CLAUDE_CODE_USE_BEDROCK.
	When string `json:"when,omitempty"`
	// ModelPrefix chooses this provider for the models whose names start with it, such as "openai/".
	ModelPrefix string `json:"model_prefix,omitempty"`
	// Refusal says why no lane can use this provider, and Fix what to do instead.
	// Such a provider has no other field but Name and When.
	Refusal string `json:"refusal,omitempty"`
	Fix     string `json:"fix,omitempty"`

	// API names the API, as the gate knows it: "anthropic", "openai", "openai-chat", "gemini" or "bedrock".
	API string `json:"api,omitempty"`
	// URL is where the vendor serves that API. It may hold "{region}". Without one, a gateway must be set.
	URL string `json:"url,omitempty"`
	// RegionVariables may give the region, best first.
	RegionVariables []string `json:"region_variables,omitempty"`
	// Keys are the credentials that the vendor takes, best first. A lane gets only one,
	// because the agent would prefer an API key's placeholder to a subscription token.
	Keys []Key `json:"keys,omitempty"`
	// KeyHint tells the person how to get and store a key.
	KeyHint string `json:"key_hint,omitempty"`
	// ModelVariables name the models of a gateway or a cloud, and come along from where that was set.
	// A "*" in one stands for any text.
	ModelVariables []string `json:"model_variables,omitempty"`
	// Setup makes the agent use this provider, with or without a gateway.
	Setup
	// Gateway says how a server other than the vendor's is named and used.
	Gateway Gateway `json:"gateway,omitzero"`
}

// Gateway describes how an agent uses a server that stands in for its vendor's.
type Gateway struct {
	// Variables may hold the gateway's base URL on the host, best first.
	Variables []string `json:"variables,omitempty"`
	// Suffix is what people put at the end of those variables, although the API's paths start with it, such as "/v1".
	Suffix string `json:"suffix,omitempty"`
	// Keys take the place of the provider's.
	Keys []Key `json:"keys,omitempty"`
	// Setup points the agent at the gateway. It adds to the provider's.
	Setup
}

// Key is a variable that can hold an agent's credential.
type Key struct {
	// Name is the variable or secret that holds the credential on the host.
	Name string `json:"name"`
	// LaneName is the variable that holds the placeholder inside the lane, if that is not Name.
	LaneName string `json:"as,omitempty"`
}

// InLane returns the variable that holds the placeholder inside the lane.
func (k Key) InLane() string { return cmp.Or(k.LaneName, k.Name) }

// Setup is what an agent is told about its provider. In each string, "{url}" stands for
// the base URL and "{region}" for the region.
type Setup struct {
	// Env holds variables, as NAME=VALUE.
	Env []string `json:"env,omitempty"`
	// Args join the preset's arguments.
	Args []string `json:"args,omitempty"`
	// Settings are laid over the preset's system file, so that they hold for a command of the person's own too.
	Settings map[string]any `json:"settings,omitempty"`
}

// SetupFor returns what to tell the agent. Neither url nor region may hold a quote or a backslash.
// model is the default that the agent's settings on the host give beside url, or "".
func (p *Provider) SetupFor(url, region string, isGateway bool, model string) Setup {
	setup := p.Setup
	if isGateway {
		setup.Env = slices.Concat(setup.Env, p.Gateway.Env)
		setup.Args = slices.Concat(setup.Args, p.Gateway.Args)
		setup.Settings = merge(setup.Settings, p.Gateway.Settings)
	}
	text, _ := json.Marshal(setup) // it came from JSON
	filled := strings.NewReplacer("{url}", url, "{region}", region).Replace(string(text))
	var result Setup
	_ = json.Unmarshal([]byte(filled), &result)
	if model != "" {
		result.Settings = merge(result.Settings, object{"model": model})
	}
	return result
}
