package endpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

// readSettings returns what the agent's own settings on the host say of the provider, as if they set its variables.
func (s *search) readSettings() *place {
	home := s.shellVariable("HOME")
	dir := func(variable string, beneathHome ...string) string {
		return cmp.Or(s.shellVariable(variable), filepath.Join(home, filepath.Join(beneathHome...)))
	}
	switch s.Preset.HostSettings {
	case "claude":
		return s.readFile(filepath.Join(dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"), readClaude)
	case "codex":
		return s.readFile(filepath.Join(dir("CODEX_HOME", ".codex"), "config.toml"), s.readCodex)
	case "gemini":
		if path := filepath.Join(dir("GEMINI_CLI_HOME"), ".gemini", ".env"); filepath.IsAbs(path) {
			return readEnvFile(path, path)
		}
	case "opencode":
		path := filepath.Join(dir("XDG_CONFIG_HOME", ".config"), "opencode", "opencode.json")
		if p := s.readFile(path+"c", s.readOpenCode); len(p.vars) > 0 || p.err != nil {
			return p
		}
		return s.readFile(path, s.readOpenCode)
	}
	return &place{}
}

// repositorySettings returns the agent's settings in the checkout. They never choose
// a URL, even if they are not committed, because a lane's change can add them.
func (s *search) repositorySettings() (files []*place) {
	if s.Preset.HostSettings != "claude" {
		return nil
	}
	for _, name := range []string{".claude/settings.local.json", ".claude/settings.json"} {
		file := s.readFile(filepath.Join(s.Checkout, name), readClaude)
		file.name = name
		files = append(files, file)
	}
	return files
}

// readFile has read fill in a place from the text of a file. A file that does not exist sets nothing.
func (s *search) readFile(path string, read func(text []byte, p *place) error) *place {
	p := &place{name: path, vars: map[string]string{}}
	if !filepath.IsAbs(path) { // there is no HOME, and the working directory may be a repository
		return p
	}
	text, err := secrets.ReadEnvFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && strings.TrimSpace(string(text)) == "" {
		return p
	}
	if err == nil {
		err = read(text, p)
	}
	if err != nil {
		p.err = fault.Input("%s: %w", path, err)
		if variables := s.provider.Gateway.Variables; len(variables) > 0 {
			p.err = fault.Input("%s: %w", path, err).Hint("correct that file, or name the API's base URL yourself: --env %s=URL", variables[0])
		}
	}
	return p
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
		if options.BaseURL = s.shellVariable(name); options.BaseURL == "" {
			return fmt.Errorf("the baseURL of %s is the variable %.40q, which is not set here", s.provider.Name, name)
		}
	}
	if name, isVariable := cutVariable(options.APIKey); isVariable && secrets.CheckName(name) == nil {
		p.keyName, options.APIKey = name, ""
	} else if strings.HasPrefix(options.APIKey, "{") {
		return fmt.Errorf("the apiKey of %s is neither a key nor {env:NAME}", s.provider.Name)
	}
	if len(options.Headers) > 0 {
		p.headers = "headers"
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
