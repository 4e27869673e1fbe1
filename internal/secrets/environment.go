// Package secrets keeps the person's secrets out of lanes.
//
//   - Environment builds a lane's environment variables.
//   - Masker.Mask makes the copy of a .env file that a lane gets.
//   - Finder.Find looks up the value of a Binding, which the gate uses for the lane.
//   - Vault stores the values given to `laneward secret set`.
//   - Known finds given values in text, and Redact hides what looks secret in settings.
package secrets

import (
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// inheritedNames are the host's variables that every lane gets. The locale is not
// among them: an image seldom has the host's, and programs then fall back to ASCII.
var inheritedNames = strings.Fields(`TERM COLORTERM NO_COLOR TZ`)

// IsInherited reports whether a NAME=VALUE entry is one that every lane takes from the person's terminal.
func IsInherited(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains(inheritedNames, name)
}

// A variable with one of these names or suffixes never passes into a lane.
var (
	blockedNames = strings.Fields(`SSH_AGENT_PID GIT_SSH GIT_SSH_COMMAND GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE
		GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_CEILING_DIRECTORIES
		GIT_DISCOVERY_ACROSS_FILESYSTEM`)
	blockedSuffixes = strings.Fields(`TOKEN PASSWORD PASSWD SECRET API_KEY ACCESS_KEY PRIVATE_KEY ASKPASS AUTH_SOCK`)
)

// reservedNames are the variables that Laneward sets to confine the lane, apart from GIT_CONFIG and GIT_CONFIG_*.
var reservedNames = strings.Fields(`HOME GH_CONFIG_DIR GIT_TERMINAL_PROMPT HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY`)

func isReserved(upper string) bool {
	return slices.Contains(reservedNames, upper) || upper == "GIT_CONFIG" || strings.HasPrefix(upper, "GIT_CONFIG_")
}

// CheckEnv checks an entry of --env or env.pass, which is NAME for the host's value,
// or NAME=VALUE. It refuses names that suggest a secret or that would weaken the
// sandbox. Its errors never quote a value.
//
// It does not notice a secret under an ordinary name; CheckValues looks for those.
func CheckEnv(entry string) error {
	name, value, literal := strings.Cut(entry, "=")
	upper := strings.ToUpper(name)
	switch {
	case !isEnvName(name):
		// The error does not quote the entry, because people paste a value there by mistake.
		return fault.Input("an environment entry does not start with a valid name").
			Hint("write NAME or NAME=VALUE; a name has only letters, digits and _, and does not start with a digit")
	case slices.Contains(blockedNames, upper) || hasAnySuffix(upper, blockedSuffixes):
		return fault.Input("%s never passes into a lane", name).
			Hint("to let the lane use a secret without seeing it: --secret %s=DOMAIN", name)
	case upper == "DATABASE_URL" && !literal:
		return fault.Input("the host's %s never passes into a lane", name).
			Hint("give the lane its own with --env %[1]s=URL, or bind a secret with --secret %[1]s=DOMAIN", name)
	case isReserved(upper):
		return fault.Input("%s cannot be passed: Laneward sets it to contain the lane", name).
			Hint("remove %s from --env and env.pass", name)
	case strings.ContainsRune(value, 0):
		return fault.Input("the value of %s holds a NUL byte", name)
	}
	return nil
}

// CheckValues returns an error if a variable that entries pass into the lane has one
// of the known secrets in its value. env is the lane's environment, as Environment
// built it from entries. The error never quotes a value.
func CheckValues(env, entries []string, known *Known) error {
	passed := make(map[string]bool)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		passed[name] = true
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if !passed[name] {
			continue
		}
		if held, _ := known.FindIn(strings.NewReader(value)); len(held) > 0 { // reading a string cannot fail
			return fault.Input("%s holds the value of %s, which never passes into a lane", name, held[0]).
				Hint("pass another value with --env %s=VALUE; to let the lane use a secret without seeing it: --secret %s=DOMAIN", name, held[0])
		}
	}
	return nil
}

// Environment returns a lane's environment, sorted by name. It has a few fixed
// variables, the host's terminal settings and time zone, and the entries, which must pass
// CheckEnv. A later entry overrides an earlier one. missing lists the entries that ask
// for a host variable which is not set.
func Environment(host, entries []string) (env, missing []string, err error) {
	values := map[string]string{
		"GIT_CONFIG_GLOBAL":   "/dev/null",
		"GIT_CONFIG_SYSTEM":   "/dev/null",
		"GIT_TERMINAL_PROMPT": "0",
		"GH_CONFIG_DIR":       "/tmp/laneward-gh",
		// Otherwise running the tests would change a project that does not ignore __pycache__.
		"PYTHONDONTWRITEBYTECODE": "1",
	}
	inherit := func(name string) {
		for _, entry := range host {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				values[name] = value
			}
		}
	}
	for _, name := range inheritedNames {
		inherit(name)
	}
	for _, entry := range entries {
		if err := CheckEnv(entry); err != nil {
			return nil, nil, err
		}
		if name, value, literal := strings.Cut(entry, "="); literal {
			values[name] = value
		} else {
			inherit(name)
		}
	}
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		if _, set := values[name]; !set && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env, missing, nil
}

const (
	digits    = "0123456789"
	wordChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" + digits
)

func isEnvName(name string) bool {
	return consistsOf(name, wordChars) && !consistsOf(name[:1], digits)
}

// consistsOf reports whether s is not empty and has only characters from chars.
func consistsOf(s, chars string) bool { return s != "" && strings.TrimLeft(s, chars) == "" }

func hasAnySuffix(s string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
