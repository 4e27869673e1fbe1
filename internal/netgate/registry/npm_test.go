package registry

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

// answering is a tool that prints out, whatever it is asked.
func answering(out string) Run {
	return func(context.Context, []string) ([]byte, error) { return []byte(out), nil }
}

func TestNPM(t *testing.T) {
	host := newMachine(t, "npm")
	host.write(t, ".npmrc", "registry=https://me:hunter2@a.example.test/npm/\n@corp:registry=https://b.example.test/\n//b.example.test/:_authToken=hunter2\n")
	r := resolve(t, "@npm", host.run, runMissing)
	wantReadOnly(t, r, "a.example.test", "b.example.test")
	if all := fmt.Sprint(r); strings.Contains(all, "hunter2") {
		t.Errorf("the lane gets a password: %s", all)
	}

	lane := newMachine(t, "npm")
	lane.env = append(lane.env, "NPM_CONFIG_GLOBALCONFIG="+filepath.Join(lane.home, npmrcFile))
	lane.write(t, npmrcFile, r.Files[npmrcFile])
	if again := resolve(t, "@npm", lane.run, runMissing); !maps.Equal(again.Files, r.Files) {
		t.Errorf("the lane's npm has %q, want %q", again.Files, r.Files)
	}
}

func TestNPMConfiguresYarnAndBun(t *testing.T) {
	r := resolve(t, "@npm", answering("registry = \"http://a.example.test:8081/npm/\"\n@corp:registry = \"https://b.example.test/\"\n"), nil)
	for name, want := range map[string]string{
		".yarnrc": "\"registry\" \"http://a.example.test:8081/npm/\"\n\"@corp:registry\" \"https://b.example.test/\"\n" + yarn1Settings,
		".yarnrc.yml": "enableTelemetry: false\nnpmRegistryServer: http://a.example.test:8081/npm/\n" +
			"npmScopes:\n    corp:\n        npmRegistryServer: https://b.example.test/\nunsafeHttpWhitelist:\n    - a.example.test\n",
		".bunfig.toml": "[install]\n  [install.scopes]\n    corp = \"https://b.example.test/\"\n",
	} {
		if r.Files[name] != want {
			t.Errorf("%s is\n%s\nwant\n%s", name, r.Files[name], want)
		}
	}
}

func TestMirrorsOfPublicRegistries(t *testing.T) {
	const public, mirror = "https://registry.npmjs.org/", "https://a.example.test/npm/"
	const withToken = "https://a.example.test/k8Zq3vLx9Tb2Wm5Rd7Yc1Hn4/"
	for _, c := range []struct {
		preset, answer string
		want           map[string]string
	}{
		{"@npm", `registry = "` + public + `"`, map[string]string{"registry.yarnpkg.com": public}},
		{"@npm", `registry = "` + mirror + `"`, map[string]string{"registry.yarnpkg.com": mirror, "registry.npmjs.org": mirror}},
		{"@npm", `registry = "` + mirror + "\"\n@corp:registry = \"" + public + `"`, map[string]string{"registry.yarnpkg.com": mirror}},
		{"@npm", `registry = "` + withToken + `"`, nil},
		// The host fetches nothing from an image's plain HTTP index.
		{"@pip", `global.index-url='http://a.example.test/pypi/simple/'`, map[string]string{"pypi.org": "http://a.example.test/pypi"}},
		{"@pip", `global.index-url='http://a.example.test/wheels'`, nil},
		{"@pip", `global.index-url='http://pypi.org/simple'`, nil},
	} {
		if got := resolve(t, c.preset, runMissing, answering(c.answer)).Mirrors; !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.answer, got, c.want)
		}
	}

	r := resolve(t, "@npm", answering(`registry = "`+withToken+`"`), nil)
	if !r.MayHoldToken() || !strings.Contains(r.Files[".bunfig.toml"], withToken) {
		t.Errorf("a registry with a token must be marked, and be named to Bun: %v", r)
	}
}
