package imagereg

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// findLogin returns the login that the first of files has for a registry, or the zero Login.
// It asks the credential helper that a file names, because a pod cannot.
func findLogin(ctx context.Context, files []string, to Registry) (engine.Login, error) {
	for _, file := range files {
		var saved struct {
			AuthFile
			Helpers map[string]string `json:"credHelpers"`
			Store   string            `json:"credsStore"`
		}
		text, err := os.ReadFile(file)
		if err != nil || json.Unmarshal(text, &saved) != nil {
			continue
		}
		if helper := saved.Helpers[to.host()]; helper != "" {
			return askHelper(ctx, helper, to.host())
		}
		key := closestKey(saved.AuthFile, to)
		if login := saved.Auths[key]; login != (engine.Login{}) {
			return login, nil
		}
		if key != "" && saved.Store != "" { // Docker leaves an empty entry for a login in its store
			return askHelper(ctx, saved.Store, key)
		}
	}
	return engine.Login{}, nil
}

// closestKey returns the key of the most specific login for a registry's path, or "".
func closestKey(saved AuthFile, to Registry) (closest string) {
	longest := -1
	for key := range saved.Auths {
		scope := key
		if strings.Contains(key, "://") { // the path of a URL is that of the API
			scope = registryOfKey(key)
		}
		if strings.HasPrefix(to.Repository(LaneRepository)+"/", scope+"/") && len(scope) > longest {
			closest, longest = key, len(scope)
		}
	}
	return closest
}

// helperTimeout is how long a credential helper may take, which leaves time to type a passphrase.
const helperTimeout = time.Minute

// askHelper gets a login from a Docker credential helper. It quotes none of the helper's output.
func askHelper(ctx context.Context, helper, server string) (engine.Login, error) {
	program := "docker-credential-" + helper
	ctx, cancel := context.WithTimeoutCause(ctx, helperTimeout, fault.Host("%s has not answered in %s", program, helperTimeout).Hint("unlock your keyring, or log in again"))
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "get")
	cmd.WaitDelay = time.Second
	cmd.Stdin = strings.NewReader(server)
	out, err := cmd.Output()
	if err != nil && strings.Contains(string(out), "credentials not found") {
		return engine.Login{}, nil
	}
	var found struct{ Username, Secret string }
	if err != nil || json.Unmarshal(out, &found) != nil {
		failure := fault.Host("%s gave no login for %s", program, server).Hint("log in again; to see why, run: echo %s | %s get", server, program)
		return engine.Login{}, cmp.Or[error](context.Cause(ctx), failure)
	}
	if found.Username == "<token>" {
		// Podman ignores an entry whose Auth has no colon.
		return engine.Login{Auth: basicAuth(found.Username, ""), IdentityToken: found.Secret}, nil
	}
	return engine.Login{Auth: basicAuth(found.Username, found.Secret)}, nil
}

func basicAuth(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}
