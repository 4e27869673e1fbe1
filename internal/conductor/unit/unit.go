package unit

import (
	_ "embed" // for go:embed
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/fault"
)

//go:embed laneward.service
var unitText string

var unitTemplate = template.Must(template.New(Name).Funcs(template.FuncMap{"quote": quote}).Parse(unitText))

// Unit holds the values that the template of the unit file needs.
type Unit struct {
	// Program is the absolute path of laneward.
	Program     string
	Port        int
	Environment []string
}

// Text returns the unit file.
func (u Unit) Text() (string, error) {
	if strings.ContainsFunc(u.Program, func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(`"'\`, r) }) {
		return "", fault.Input("systemd runs no program whose path holds a quote, backslash or control character: %q", u.Program).
			Hint("move laneward and laneward-guest elsewhere")
	}
	if u.Port < 0 || u.Port > 65535 {
		return "", fault.Input("%d is not a port from 0 to 65535", u.Port)
	}
	for _, entry := range u.Environment {
		if name, _, _ := strings.Cut(entry, "="); !utf8.ValidString(entry) {
			return "", fault.Input("%s is not UTF-8 text, which systemd requires", name)
		}
	}
	var text strings.Builder
	err := unitTemplate.Execute(&text, u)
	return text.String(), err
}

// quote quotes s as one word, in which systemd expands no escape or % specifier.
func quote(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		switch {
		case c == '%':
			b.WriteString("%%")
		case c == '"' || c == '\\' || c < ' ' || c == 0x7f:
			fmt.Fprintf(&b, `\x%02x`, c)
		default:
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

// The service inherits these variables from the shell, in any letter case. None is
// meant to hold a secret.
var (
	plainVariables = []string{
		"PATH", "LANG", "MAX_ACTIVE_LANES", "ALLOWED_DOMAINS", "LANEWARD_NOTIFY", "LANEWARD_CHECK_TIMEOUT_MS",
		"LANEWARD_AGENT", "LANEWARD_AGENT_BIN", "LANEWARD_AGENT_WRITE", "LANEWARD_MODEL_FAST", "LANEWARD_MODEL_BALANCED", "LANEWARD_MODEL_DEEP",
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG", "LANEWARD_ETC",
		"TMPDIR", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "NO_PROXY", "REGISTRY_AUTH_FILE", "DOCKER_CONFIG",
		"CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF", "CONTAINERS_REGISTRIES_CONF",
		"NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "PIP_TRUSTED_HOST", "UV_CONFIG_FILE", "CARGO_HOME", "GOENV", "GOPRIVATE", "GONOPROXY", "GONOSUMDB",
		// kubectl's credential plug-ins find the person's login by these, and are themselves found by PATH.
		"KUBECACHEDIR", "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE",
		"CLOUDSDK_CONFIG", "CLOUDSDK_ACTIVE_CONFIG_NAME", "GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CONFIG_DIR",
	}
	// These are URLs, which can hold a password.
	urlVariables = []string{
		"HTTP_PROXY", "HTTPS_PROXY", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "GOPROXY", "GOSUMDB",
		"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
	}
)

// Environment returns the variables of environ that the service needs to behave as
// Laneward does in the person's shell. withheld names those that it left out because
// their URL may hold a password.
func Environment(environ []string, dirs home.Dirs) (env, withheld []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		isURL := slices.Contains(urlVariables, strings.ToUpper(name))
		namesEndpoint := agent.Catalog{}.IsEndpointVariable(name) // for the lanes that are added in the dashboard
		switch {
		case isURL && strings.Contains(value, "@") || namesEndpoint && strings.ContainsAny(value, "@?"):
			withheld = append(withheld, name)
		case isURL || namesEndpoint || slices.Contains(plainVariables, strings.ToUpper(name)):
			env = append(env, entry)
		case name == "KUBECONFIG":
			env = append(env, name+"="+absolutePaths(value))
		}
	}
	env = append(env, "LANEWARD_HOME="+dirs.State, "LANEWARD_LOG_DIR="+dirs.Logs, "XDG_CONFIG_HOME="+filepath.Dir(dirs.Config))
	slices.Sort(env)
	return env, withheld
}

// absolutePaths makes each path of a list absolute, because the service has another working directory.
func absolutePaths(list string) string {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		if absolute, err := filepath.Abs(path); path != "" && err == nil {
			paths[i] = absolute
		}
	}
	return strings.Join(paths, string(filepath.ListSeparator))
}
