package endpoint

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	vendor  = "https://api.anthropic.com"
	gateway = "https://llm.example.test/anthropic"
	other   = "https://other.example.test"

	setGateway = "ANTHROPIC_BASE_URL=" + gateway
	bedrockOn  = "CLAUDE_CODE_USE_BEDROCK=1"
)

type texts = map[string]string

// A host is what a person has set. Variables are NAME=VALUE, with spaces between them.
type host struct {
	agent, model                  string
	flags, config, project        string
	shell, vault, command         string
	files                         texts // beneath "etc", "home" and "repo"
	committed, lastUsedAtAGateway string
}

func (h host) finder(t *testing.T) *Finder {
	t.Helper()
	dir := t.TempDir()
	if h.agent == "" {
		h.agent = "claude"
	}
	f := &Finder{
		Preset: agent.Catalog{}.Named(h.agent), Spec: lane.Spec{Agent: h.agent, Model: h.model, Env: strings.Fields(h.flags)},
		Settings: config.Settings{EnvSet: strings.Fields(h.project + " " + h.config), OwnVariables: strings.Fields(h.config)},
		Environ:  append(strings.Fields(h.shell), "HOME="+filepath.Join(dir, "home"), "LANEWARD_ETC="+filepath.Join(dir, "etc")),
		Vault:    secrets.Vault{Dir: filepath.Join(dir, "vault")}, Checkout: filepath.Join(dir, "repo"), Memory: Memory{filepath.Join(dir, "memory")},
		IsCommitted:  func(file string) bool { return file == h.committed },
		MayNotSupply: func(file, _ string) bool { return file == h.committed },
	}
	for entry := range strings.FieldsSeq(h.vault) {
		name, value, _ := strings.Cut(entry, "=")
		must(t, f.Vault.Set(name, value))
	}
	if name, value, ok := strings.Cut(h.command, "="); ok {
		f.Settings.Secrets = []secrets.Binding{{Name: name, Command: []string{"echo", value}}}
	}
	for name, text := range h.files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if h.lastUsedAtAGateway != "" {
		must(t, f.Memory.Note(h.lastUsedAtAGateway, lane.Endpoint{URL: gateway, Gateway: true}))
	}
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outcome is "URL KEY", or "missing: " or "refused: " with the message and its hint.
func outcome(t *testing.T, f *Finder) string {
	t.Helper()
	found, err := f.Find(t.Context())
	if _, ok := errors.AsType[Refusal](err); ok && fault.IsInput(err) {
		return "refused: " + err.Error() + " " + fault.HintOf(err)
	}
	must(t, err)
	if found.Missing != nil {
		return "missing: " + found.Missing.Error() + " " + fault.HintOf(found.Missing)
	}
	return found.Endpoint.URL + " " + found.Value
}

// check fails the test unless got is want. After "missing: " or "refused: ", want need only be a part of it.
func check(t *testing.T, name, got, want string) {
	t.Helper()
	kind, part, isPart := strings.Cut(want, ": ")
	if got != want && (!isPart || !strings.HasPrefix(got, kind) || !strings.Contains(got, part)) || strings.Contains(got, "hunter2") {
		t.Errorf("%s:\n got %s\nwant %s", name, got, want)
	}
}

func claudeSettings(text string) texts { return texts{"home/.claude/settings.json": text} }

func codexConfig(text string) texts { return texts{"home/.codex/config.toml": text} }

func openCodeAt(url string) string {
	return `{"provider": {"anthropic": {"options": {"baseURL": "` + url + `/v1"}}}}`
}

const (
	geminiURL      = "GOOGLE_GEMINI_BASE_URL=" + other
	envWithGateway = setGateway + "\nANTHROPIC_API_KEY=g\n"
	codexProviders = "model_provider = 'corp'\n[model_providers.corp]\nbase_url = '" + other + "/v1'\n"
)

func TestAKeyGoesOnlyToItsOwnServer(t *testing.T) {
	const key, token = "ANTHROPIC_API_KEY=g", "ANTHROPIC_AUTH_TOKEN=g"
	for name, c := range map[string]struct {
		host
		want string
	}{
		"no gateway":               {host{shell: "ANTHROPIC_API_KEY=v"}, vendor + " v"},
		"no key":                   {host{}, "missing: secret set CLAUDE_CODE_OAUTH_TOKEN"},
		"the shell":                {host{shell: setGateway + "/ " + token}, gateway + " g"},
		"a flag":                   {host{flags: setGateway, vault: key}, gateway + " g"},
		"the config":               {host{config: setGateway, command: key}, gateway + " g"},
		"the vault":                {host{vault: setGateway + " " + key}, gateway + " g"},
		"the vendor's own URL":     {host{shell: "ANTHROPIC_BASE_URL=https://API.anthropic.com:443/ CLAUDE_CODE_OAUTH_TOKEN=v"}, vendor + " v"},
		"this machine":             {host{shell: "ANTHROPIC_BASE_URL=http://localhost:4000 " + token}, "http://localhost:4000 g"},
		"the key beside the URL":   {host{shell: setGateway + " " + key, vault: "ANTHROPIC_AUTH_TOKEN=x", command: "ANTHROPIC_API_KEY=v"}, gateway + " g"},
		"a subscription":           {host{shell: setGateway + " CLAUDE_CODE_OAUTH_TOKEN=v"}, "missing: ANTHROPIC_AUTH_TOKEN or ANTHROPIC_API_KEY for " + gateway},
		"a bearer token alone":     {host{shell: token}, "missing: needs CLAUDE_CODE_OAUTH_TOKEN"},
		"another gateway's key":    {host{flags: "ANTHROPIC_BASE_URL=" + other, shell: setGateway + " " + key}, "missing: goes with ANTHROPIC_BASE_URL in the environment"},
		"turned off":               {host{flags: "ANTHROPIC_BASE_URL=", shell: setGateway + " " + key, vault: "ANTHROPIC_API_KEY=v"}, vendor + " v"},
		"a project":                {host{project: setGateway, shell: "ANTHROPIC_API_KEY=v"}, vendor + " v"},
		"the key's .env":           {host{files: texts{"repo/.env": envWithGateway}}, gateway + " g"},
		"a token's .env":           {host{files: texts{"repo/.env.local": setGateway + "\n" + token}}, gateway + " g"},
		"stored from that .env":    {host{vault: key, files: texts{"repo/.env": envWithGateway}}, gateway + " g"},
		"another key's .env":       {host{vault: "ANTHROPIC_API_KEY=v", files: texts{"repo/.env": envWithGateway}}, vendor + " v"},
		"a .env with a login only": {host{vault: "ANTHROPIC_API_KEY=v", files: texts{"repo/.env": setGateway + "\nCLAUDE_CODE_OAUTH_TOKEN=x"}}, "missing: its URL holds only for a key in .env"},
		"a committed .env":         {host{committed: ".env", files: texts{"repo/.env": envWithGateway}}, "missing: needs"},
		"the other .env":           {host{files: texts{"repo/.env": key, "repo/.env.local": setGateway}}, "refused: .env.local names a base URL"},
		"the checkout's settings":  {host{shell: key, files: texts{"repo/.claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "` + other + `"}}`}}, "refused: cannot choose"},
		"exported by itself since": {host{shell: key, lastUsedAtAGateway: "g"}, vendor + " g"},
		"last used at a gateway":   {host{vault: key, lastUsedAtAGateway: "g"}, "refused: last used at " + gateway},
		"said to be the vendor's":  {host{vault: key, lastUsedAtAGateway: "g", config: "ANTHROPIC_BASE_URL=" + vendor}, vendor + " g"},
		"Claude's settings":        {host{shell: "ANTHROPIC_API_KEY=v", files: claudeSettings(`{"env": {"ANTHROPIC_BASE_URL": "` + gateway + `", "ANTHROPIC_AUTH_TOKEN": "g"}}`)}, gateway + " g"},
		"a key alone in those":     {host{files: claudeSettings(`{"env": {"ANTHROPIC_API_KEY": "v"}}`)}, "missing: needs"},
		"broken settings":          {host{shell: key, files: claudeSettings(`{"env": hunter2`)}, "refused: may name a gateway"},
		"overruled broken ones":    {host{flags: setGateway, shell: key, files: claudeSettings(`{`)}, gateway + " g"},
		"a key helper":             {host{shell: setGateway, files: claudeSettings(`{"apiKeyHelper": "x"}`)}, "refused: apiKeyHelper"},
		"in the clear":             {host{shell: "ANTHROPIC_BASE_URL=http://llm.example.test " + key}, "refused: in the clear"},
		"a login":                  {host{shell: "ANTHROPIC_BASE_URL=https://me:hunter2@llm.example.test " + key}, "refused: login"},
		"a query":                  {host{shell: setGateway + "?key=hunter2 " + key}, "refused: query"},
		"a path that climbs":       {host{shell: setGateway + "/%2e%2e " + key}, "refused: path"},
		"a path that ends a quote": {host{shell: setGateway + "/a' " + key}, "refused: path"},
		"no URL":                   {host{shell: "ANTHROPIC_BASE_URL=hunter2 " + key}, "refused: not a URL"},
		"Vertex":                   {host{shell: "CLAUDE_CODE_USE_VERTEX=true " + key}, "refused: Google login"},
		"Vertex turned off":        {host{flags: "CLAUDE_CODE_USE_VERTEX=0", shell: "CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_API_KEY=v"}, vendor + " v"},
		"Bedrock":                  {host{shell: bedrockOn + " AWS_REGION=eu-west-1 " + key, vault: "AWS_BEARER_TOKEN_BEDROCK=b"}, "https://bedrock-runtime.eu-west-1.amazonaws.com b"},
		"Bedrock in settings":      {host{files: claudeSettings(`{"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_REGION": "a-1", "AWS_BEARER_TOKEN_BEDROCK": "b"}}`)}, "https://bedrock-runtime.a-1.amazonaws.com b"},
		"signed requests":          {host{shell: bedrockOn + " AWS_REGION=eu-west-1 AWS_PROFILE=work " + key}, "refused: SigV4"},
		"a region with a host":     {host{shell: bedrockOn + " AWS_REGION=far.example.test/ AWS_BEARER_TOKEN_BEDROCK=b"}, "refused: needs a region"},
		"a project's region":       {host{project: "AWS_REGION=a-1", shell: bedrockOn + " AWS_BEARER_TOKEN_BEDROCK=b"}, "refused: needs a region"},
		"Gemini's variables":       {host{agent: "gemini", files: texts{"home/.gemini/.env": geminiURL + "\nGEMINI_API_KEY=g"}}, other + " g"},
		"the shell before those":   {host{agent: "gemini", shell: "GOOGLE_GEMINI_BASE_URL=" + gateway + " GEMINI_API_KEY=s", files: texts{"home/.gemini/.env": geminiURL}}, gateway + " s"},
		"Gemini's in the checkout": {host{agent: "gemini", shell: "GEMINI_API_KEY=g", files: texts{"repo/.gemini/.env": geminiURL}}, "refused: .gemini/.env names a base URL"},
		"Gemini reads .env too":    {host{agent: "gemini", shell: "GEMINI_API_KEY=g", files: texts{"repo/.env": geminiURL}}, "refused: .env names a base URL"},
		"OpenCode's settings":      {host{agent: "opencode", shell: key, files: texts{"home/.config/opencode/opencode.json": openCodeAt(other)}}, other + " g"},
		"those that it is given":   {host{agent: "opencode", shell: key + " OPENCODE_CONFIG=~/work.json", files: texts{"home/work.json": openCodeAt(other)}}, other + " g"},
		"those in the checkout":    {host{agent: "opencode", shell: key, files: texts{"repo/opencode.json": openCodeAt(other)}}, "refused: opencode.json names a base URL"},
		"if they name the vendor":  {host{agent: "opencode", shell: key, files: texts{"repo/opencode.json": openCodeAt(vendor)}}, vendor + " g"},
		"Codex's base URL":         {host{agent: "codex", shell: "OPENAI_API_KEY=g", files: codexConfig("openai_base_url = '" + other + "'")}, other + " g"},
		"Codex's provider":         {host{agent: "codex", shell: "OPENAI_API_KEY=v CORP=g", files: codexConfig(codexProviders + "env_key = 'CORP'")}, other + "/v1 g"},
		"that provider's key":      {host{agent: "codex", shell: "OPENAI_API_KEY=v", files: codexConfig(codexProviders + "env_key = 'CORP'")}, "missing: secret set CORP"},
		"one with no key":          {host{agent: "codex", shell: "OPENAI_API_KEY=v", files: codexConfig(codexProviders)}, "refused: env_key"},
		"one with a query":         {host{agent: "codex", files: codexConfig(codexProviders + "query_params = {v = '1'}")}, "refused: query_params"},
		"Codex's profile":          {host{agent: "codex", files: codexConfig("profile = 'p'\nprofiles.p.model_provider = 'ollama'")}, `refused: "ollama" has no base_url`},
	} {
		check(t, name, outcome(t, c.finder(t)), c.want)
	}
}

func TestSettingsOfTheWholeMachine(t *testing.T) {
	const (
		managed, dropIns, own = "etc/claude-code/managed-settings.json", "etc/claude-code/managed-settings.d/", "home/.claude/settings.json"
		atGateway, atOther    = `"ANTHROPIC_BASE_URL": "` + gateway + `"`, `"ANTHROPIC_BASE_URL": "` + other + `"`
		key, token            = "ANTHROPIC_API_KEY=g", `"ANTHROPIC_AUTH_TOKEN": "t"`
	)
	env := func(members ...string) string { return `{"env": {` + strings.Join(members, ",") + `}}` }
	for name, c := range map[string]struct {
		host
		want string
	}{
		"a gateway":             {host{shell: key, files: texts{managed: env(atGateway)}}, gateway + " g"},
		"no gateway":            {host{shell: key, files: texts{managed: env(`"A": "b"`)}}, vendor + " g"},
		"the person's gateway":  {host{shell: key, files: texts{managed: env(`"A": "b"`), own: env(atGateway)}}, gateway + " g"},
		"the person's key":      {host{files: texts{managed: env(atGateway), own: env(token)}}, gateway + " t"},
		"another gateway's key": {host{files: texts{managed: env(atGateway), own: env(atOther, token)}}, "missing: for " + gateway},
		"the last drop-in":      {host{shell: key, files: texts{managed: env(atOther), dropIns + "1.json": env(atOther), dropIns + "2.json": env(atGateway)}}, gateway + " g"},
		"a cloud":               {host{shell: key, files: texts{managed: env(`"CLAUDE_CODE_USE_VERTEX": "1"`)}}, "refused: Google login"},
		"a broken file":         {host{shell: key, files: texts{managed: "{"}}, "refused: may name a gateway"},
		"Codex's":               {host{agent: "codex", shell: "OPENAI_API_KEY=v CORP=g", files: texts{"etc/codex/config.toml": codexProviders + "env_key = 'CORP'"}}, other + "/v1 g"},
		"OpenCode's":            {host{agent: "opencode", shell: key, files: texts{"etc/opencode/opencode.json": openCodeAt(other)}}, other + " g"},
	} {
		check(t, name, outcome(t, c.finder(t)), c.want)
	}
}

func TestALaneKeepsItsEndpointInAnotherEnvironment(t *testing.T) {
	const key, vendors = "ANTHROPIC_API_KEY=g", "ANTHROPIC_API_KEY=v"
	fromShell, fromVault := host{shell: setGateway + " " + key}, host{shell: setGateway, vault: key}
	for name, c := range map[string]struct {
		added, later host
		isRun        bool
		want         string
	}{
		"without the variable":        {fromVault, host{vault: key}, false, gateway + " g"},
		"with the vendor's key too":   {fromVault, host{shell: vendors, vault: key}, false, gateway + " g"},
		"with only the vendor's key":  {fromShell, host{shell: vendors, vault: vendors}, false, "missing: none that is known to be for " + gateway},
		"with the key stored since":   {fromShell, host{vault: key}, false, gateway + " g"},
		"with the stored key renewed": {fromVault, host{vault: "ANTHROPIC_API_KEY=g2"}, false, gateway + " g2"},
		"renewed for another gateway": {fromVault, host{config: "ANTHROPIC_BASE_URL=" + other, vault: "ANTHROPIC_API_KEY=o"}, false, "missing: none"},
		"with a first key stored":     {host{shell: setGateway}, host{vault: "ANTHROPIC_AUTH_TOKEN=g"}, false, gateway + " g"},
		"with a new key beside it":    {fromShell, host{shell: setGateway + " ANTHROPIC_API_KEY=g2"}, false, gateway + " g2"},
		"named by the config":         {host{config: setGateway, vault: key}, host{config: setGateway, shell: vendors, vault: key}, false, gateway + " g"},
		"a vendor's, by a gateway":    {host{vault: vendors}, host{shell: setGateway + " " + key, vault: vendors}, false, vendor + " v"},
		"a vendor's, with no key":     {host{shell: vendors}, fromShell, false, "missing: none that is known to be for " + vendor},
		"a vendor's, renewed":         {host{shell: vendors}, host{vault: "CLAUDE_CODE_OAUTH_TOKEN=v2"}, false, vendor + " v2"},
		"a vendor's, overwritten":     {host{vault: vendors}, host{vault: key, lastUsedAtAGateway: "g"}, false, "missing: none"},
		"a vendor's, in doubt":        {host{vault: vendors}, host{vault: key, files: texts{"repo/.claude/settings.json": `{"env": {"ANTHROPIC_BASE_URL": "` + other + `"}}`}}, false, "missing: none"},
		"Bedrock":                     {host{shell: bedrockOn + " AWS_REGION=a-1", vault: "AWS_BEARER_TOKEN_BEDROCK=b"}, host{shell: vendors, vault: "AWS_BEARER_TOKEN_BEDROCK=b"}, true, "https://bedrock-runtime.a-1.amazonaws.com b"},
		"run in a bare shell":         {fromVault, host{vault: key, lastUsedAtAGateway: "g"}, true, gateway + " g"},
		"run with another URL":        {fromShell, host{shell: "ANTHROPIC_BASE_URL=" + other + " ANTHROPIC_API_KEY=o"}, true, other + " o"},
		"run with a bad URL":          {fromVault, host{shell: "ANTHROPIC_BASE_URL=http://a.example.test", vault: key}, true, "refused: in the clear"},
		"run with a first URL":        {host{shell: vendors}, fromShell, true, gateway + " g"},
		"run without the gateway":     {fromShell, host{flags: "ANTHROPIC_BASE_URL=", shell: vendors}, true, vendor + " v"},
		"run with another agent":      {fromShell, host{agent: "codex", shell: "OPENAI_API_KEY=v"}, true, "https://api.openai.com/v1 v"},
	} {
		added, err := c.added.finder(t).Find(t.Context())
		must(t, err)
		later := c.later.finder(t)
		later.Spec.Endpoint = added.Endpoint
		later.Spec.Endpoint.InReview = c.isRun
		check(t, name, outcome(t, later), c.want)
	}
}

func TestAPresetOfOnesOwnMayLackAVendorOrAGateway(t *testing.T) {
	keys := []agent.Key{{Name: "MY_KEY"}}
	atVendor := agent.Provider{Name: "a", API: "anthropic", URL: vendor, Keys: keys}
	atGateway := agent.Provider{Name: "a", API: "anthropic", Gateway: agent.Gateway{Variables: []string{"MY_URL"}, Keys: keys}}
	finderWith := func(shell string, providers ...agent.Provider) *Finder {
		f := host{shell: shell}.finder(t)
		f.Preset = &agent.Preset{Name: "mine", Providers: providers}
		return f
	}
	check(t, "no URL", outcome(t, finderWith("MY_KEY=g", atGateway)), "refused: export MY_URL")
	check(t, "a second provider", outcome(t, finderWith("MY_KEY=v", atGateway, atVendor)), vendor+" v")

	added, err := finderWith("MY_KEY=g MY_URL="+gateway, atGateway).Find(t.Context())
	must(t, err)
	later := finderWith("MY_KEY=g", atVendor)
	later.Spec.Endpoint = added.Endpoint
	check(t, "a gateway that the preset has lost", outcome(t, later), gateway+" g")
}

func TestAnEndpointHasItsModelsAndNoSecret(t *testing.T) {
	h := host{
		shell: setGateway + " ANTHROPIC_AUTH_TOKEN=hunter2 ANTHROPIC_MODEL=shells ANTHROPIC_DEFAULT_HAIKU_MODEL=small ANTHROPIC_CUSTOM_HEADERS=a:hunter2",
		flags: "ANTHROPIC_MODEL=flags", project: "ANTHROPIC_DEFAULT_OPUS_MODEL=projects",
	}
	found, err := h.finder(t).Find(t.Context())
	must(t, err)
	want := lane.Endpoint{
		Agent: "claude", Provider: "anthropic", API: "anthropic", URL: gateway, Gateway: true, Bypassed: []string{"api.anthropic.com"},
		Key: "ANTHROPIC_AUTH_TOKEN", KeySource: inShell, KeyDigest: digest("hunter2"),
		Env: []string{"ANTHROPIC_DEFAULT_HAIKU_MODEL=small", "ANTHROPIC_MODEL=flags"},
	}
	if !reflect.DeepEqual(found.Endpoint, want) || !found.ShellOnly || len(found.Warnings) != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestAGatewaysKeyCannotBeACommonWord(t *testing.T) {
	for key, passes := range map[string]bool{"x": false, "123456": false, "anything": false, "sk-1234": true, "no-key-is-needed": true} {
		if err := (Found{Endpoint: lane.Endpoint{Gateway: true}, Value: key}).CheckKey(); (err == nil) != passes {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestKeysInSettingsAreKnown(t *testing.T) {
	keys := host{agent: "codex", files: codexConfig(codexProviders + "experimental_bearer_token = 'g'")}.finder(t).KeysInSettings()
	if !slices.Contains(keys["CODEX_API_KEY"], "g") {
		t.Errorf("got %v", keys)
	}
}

func TestAWrongKeyIsCorrectedWhereItWasFound(t *testing.T) {
	for want, h := range map[string]host{
		"to store another: laneward secret set ANTHROPIC_API_KEY": {vault: "ANTHROPIC_API_KEY=stored"},
		"correct it in the environment":                           {vault: "ANTHROPIC_API_KEY=stored", shell: "ANTHROPIC_API_KEY=exported"},
	} {
		found, err := h.finder(t).Find(t.Context())
		if err != nil || found.KeyFix != want {
			t.Errorf("got %q, %v; want %q", found.KeyFix, err, want)
		}
	}
}
