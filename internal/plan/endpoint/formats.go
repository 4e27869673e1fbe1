package endpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/textfile"
)

// parseSettings fills in p from the text of a file of the agent's settings, as if that set the provider's variables.
func (s *search) parseSettings(text []byte, p *place) error {
	switch s.Preset.HostSettings.Format {
	case agent.ClaudeFormat:
		return readClaude(text, p)
	case agent.CodexFormat:
		return s.readCodex(text, p)
	case agent.OpenCodeFormat:
		return s.readOpenCode(text, p)
	}
	if readVariables(text, p) != nil {
		return errUnreadable
	}
	return nil
}

// readVariables reads a .env file.
func readVariables(text []byte, p *place) error {
	variables, err := secrets.ParseEnvFile(p.name, text)
	for _, v := range variables {
		p.vars[v.Name] = v.Value
		if v.Value == "" {
			delete(p.vars, v.Name)
		}
	}
	return err
}

// errUnreadable quotes nothing of the file, which may hold a key.
var errUnreadable = errors.New("it cannot be read, and may name a gateway")

func readClaude(text []byte, p *place) error {
	var settings struct {
		Env          map[string]any
		APIKeyHelper string
	}
	if json.Unmarshal(textfile.TrimBOM(text), &settings) != nil {
		return errUnreadable
	}
	for name, value := range settings.Env {
		if value != nil && value != "" {
			p.vars[name] = fmt.Sprint(value)
		}
	}
	if settings.APIKeyHelper != "" {
		p.keyHelper = "apiKeyHelper"
	}
	return nil
}

// codexChoice is the part of Codex's settings that a profile can override.
type codexChoice struct {
	Model    string `toml:"model"`
	Provider string `toml:"model_provider"`
}

type codexProvider struct {
	BaseURL        string         `toml:"base_url"`
	EnvKey         string         `toml:"env_key"`
	Token          string         `toml:"experimental_bearer_token"`
	UsesOpenAIsKey bool           `toml:"requires_openai_auth"`
	WireAPI        string         `toml:"wire_api"`
	Query          map[string]any `toml:"query_params"`
	Headers        map[string]any `toml:"http_headers"`
	EnvHeaders     map[string]any `toml:"env_http_headers"`
}

func (s *search) readCodex(text []byte, p *place) error {
	var settings struct {
		codexChoice
		BaseURL   string                   `toml:"openai_base_url"`
		Profile   string                   `toml:"profile"`
		Profiles  map[string]codexChoice   `toml:"profiles"`
		Providers map[string]codexProvider `toml:"model_providers"`
	}
	if _, err := toml.Decode(string(text), &settings); err != nil {
		return errUnreadable
	}
	profile := settings.Profiles[settings.Profile]
	p.model = cmp.Or(profile.Model, settings.Model)
	name := cmp.Or(profile.Provider, settings.Provider, "openai")
	if name == "openai" {
		s.setGateway(p, settings.BaseURL, "")
		return nil
	}
	provider := settings.Providers[name]
	switch {
	case provider.BaseURL == "":
		return fmt.Errorf("the model_provider %.40q has no base_url, so the gate cannot know where its turns go", name)
	case len(provider.Query) > 0:
		return fmt.Errorf("the model_provider %.40q has query_params, which could change what a turn does", name)
	case provider.WireAPI != "" && provider.WireAPI != "responses":
		return fmt.Errorf(`the model_provider %.40q has a wire_api other than "responses"`, name)
	case provider.EnvKey != "" && secrets.CheckName(provider.EnvKey) != nil:
		return fmt.Errorf("the env_key of the model_provider %.40q is not the name of a variable", name)
	case provider.EnvKey == "" && provider.Token == "" && !provider.UsesOpenAIsKey:
		// The person's OpenAI key is not meant for it.
		return fmt.Errorf("the model_provider %.40q has no env_key to name its key", name)
	}
	if len(provider.Headers)+len(provider.EnvHeaders) > 0 {
		p.headers = "http_headers"
	}
	p.keyName = provider.EnvKey
	s.setGateway(p, provider.BaseURL, provider.Token)
	return nil
}

func (s *search) readOpenCode(text []byte, p *place) error {
	var settings struct {
		Provider map[string]struct {
			Options struct {
				BaseURL, APIKey string
				Headers         map[string]any
			}
		}
	}
	text, err := hujson.Standardize(textfile.TrimBOM(text))
	if err != nil || json.Unmarshal(text, &settings) != nil {
		return errUnreadable
	}
	options := settings.Provider[s.provider.Name].Options
	if options.BaseURL == "" {
		return nil
	}
	if name, isVariable := cutVariable(options.BaseURL); isVariable {
		if options.BaseURL = s.shell.vars[name]; options.BaseURL == "" {
			return fmt.Errorf("the baseURL of %s is the variable %.40q, which is not set here", s.provider.Name, name)
		}
	}
	if name, isVariable := cutVariable(options.APIKey); isVariable && secrets.CheckName(name) == nil {
		p.keyName, options.APIKey = name, ""
	}
	if len(options.Headers) > 0 {
		p.headers = "headers"
	}
	if strings.HasPrefix(options.APIKey, "{") {
		s.setGateway(p, options.BaseURL, "")
		return fmt.Errorf("the apiKey of %s is neither a key nor {env:NAME}", s.provider.Name)
	}
	s.setGateway(p, options.BaseURL, options.APIKey)
	return nil
}

// cutVariable returns the NAME of "{env:NAME}".
func cutVariable(text string) (name string, ok bool) {
	rest, starts := strings.CutPrefix(text, "{env:")
	name, ends := strings.CutSuffix(rest, "}")
	return name, starts && ends
}

// setGateway makes p name a gateway by the provider's own variables, unless url is "". key may be "".
func (s *search) setGateway(p *place, url, key string) {
	gateway := s.provider.Gateway
	if url == "" || len(gateway.Variables) == 0 {
		return
	}
	p.vars[gateway.Variables[0]] = url
	if key != "" {
		p.vars[gateway.Keys[0].Name] = key
	}
}
