package devcontainer

import (
	"io/fs"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/laneward/laneward/internal/util/fault"
)

type project struct{ fstest.MapFS }

func (p project) Has(name string) bool    { return p.MapFS[name] != nil }
func (p project) Text(name string) string { return string(p.MapFS[name].Data) }
func (p project) Find(pattern string) []string {
	found, _ := fs.Glob(p.MapFS, pattern)
	return found
}

const usual = ".devcontainer/devcontainer.json"

func read(text string) (*Config, error) {
	return Read(project{fstest.MapFS{usual: {Data: []byte(text)}}}, usual, "/lane/shop")
}

func mustRead(t *testing.T, text string) *Config {
	t.Helper()
	c, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestFind(t *testing.T) {
	want := []string{usual, ".devcontainer.json", ".devcontainer/api/devcontainer.json", ".devcontainer/web/devcontainer.json"}
	files := fstest.MapFS{"docs/.devcontainer.json": {}}
	for _, name := range want {
		files[name] = &fstest.MapFile{}
	}
	same(t, Find(project{files}), want)
}

func TestAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		`{"image": "node:22"}`,
		"// caf\xe9\r\n{\r\n\t/* why */ \"image\": \"node:22\", // this\r\n}\r\n",
		`{"image": "node:22", "features": null, "postCreateCommand": null, "mounts": [], "privileged": false} // no line break`,
		`{"image": "node:${localEnv:NODE:22}"}`,
	} {
		same(t, mustRead(t, text), &Config{File: usual, Image: "node:22", Env: map[string]string{}})
	}
}

func TestBuild(t *testing.T) {
	c := mustRead(t, `{"build": {"dockerfile": "Dockerfile", "context": "..", "target": "dev",
		"args": {"PYTHON": 3.10, "SLIM": true, "TOKEN": "${localEnv:TOKEN}", "NONE": null}}}`)
	same(t, c.Build, &Build{".devcontainer/Dockerfile", ".", "dev", map[string]string{"PYTHON": "3.10", "SLIM": "true"}})
	same(t, c.Unresolved, []string{"build.args.TOKEN"})

	for text, want := range map[string][2]string{
		`{"build": {"dockerfile": "..\\ci\\Dockerfile"}}`:                       {"ci/Dockerfile", ".devcontainer"},
		`{"dockerFile": "Dockerfile", "context": "${localWorkspaceFolder}/ci"}`: {".devcontainer/Dockerfile", "ci"},
	} {
		b := mustRead(t, text).Build
		same(t, [2]string{b.Dockerfile, b.Context}, want)
	}
}

func TestCompose(t *testing.T) {
	c := mustRead(t, `{"dockerComposeFile": ["../compose.yml", "extra.yml"], "service": "app", "runServices": ["db"]}`)
	same(t, slices.Concat(c.ComposeFiles, []string{c.Service}), []string{"compose.yml", ".devcontainer/extra.yml", "app"})
	same(t, mustRead(t, `{"dockerComposeFile": "one.yml"}`).ComposeFiles, []string{".devcontainer/one.yml"})
}

func TestEnvTakesNothingFromTheHost(t *testing.T) {
	t.Setenv("TOKEN", "the host's")
	c := mustRead(t, `{
		"containerEnv": {"MODE": "dev", "PORT": 8080, "GONE": "x", "TOKEN": "${localEnv:TOKEN}", "PATH": "/opt/bin:${PATH}"},
		"remoteEnv": {
			"GONE": null, "OLD": "a${env:TOKEN}", "URL": "http://db:${containerEnv:PORT}", "HOST": "${localWorkspaceFolder}",
			"FALLBACK": "${localEnv:TOKEN:http://db:1}",
			"PATH": "${containerWorkspaceFolder}/bin:${localEnv:HOME}/bin:${containerEnv:PATH}"}}`)
	same(t, c.Env, map[string]string{
		"MODE": "dev", "PORT": "8080", "URL": "http://db:8080", "FALLBACK": "http://db:1", "PATH": "/lane/shop/bin:/opt/bin:$PATH",
	})
	same(t, c.Unresolved, []string{"containerEnv.TOKEN", "remoteEnv.HOST", "remoteEnv.OLD", "remoteEnv.PATH"})
	same(t, mustRead(t, `{"remoteEnv": {"PATH": "${containerEnv:PATH}:/x"}}`).Env["PATH"], "$PATH:/x")
}

func TestCommands(t *testing.T) {
	c := mustRead(t, `{
		"postCreateCommand": {"web": "npm ci", "api": ["go", "mod", "download"], "login": "login ${localEnv:TOKEN}", "none": ""},
		"updateContentCommand": "cd ${containerWorkspaceFolder} && echo ${HOME}",
		"onCreateCommand": ["printf", "%s|", "it's", "$HOME; a\\b", ""]}`)
	same(t, c.Commands[1:], []Command{
		{"updateContentCommand", "cd /lane/shop && echo ${HOME}"}, {"postCreateCommand.web", "npm ci"}, {"postCreateCommand.api", "go mod download"},
	})
	same(t, c.Unresolved, []string{"postCreateCommand.login"})
	out, err := exec.Command("sh", "-c", c.Commands[0].Shell).Output()
	if err != nil || string(out) != `it's|$HOME; a\b||` {
		t.Errorf("the words of a list became %q, %v", out, err)
	}
}

func TestWhatReachesTheHostIsOnlyNamed(t *testing.T) {
	c := mustRead(t, `{"initializeCommand": "make keys", "mounts": [{"source": "/", "target": "/host"}], "runArgs": ["--privileged"],
		"privileged": true, "build": {"options": ["--network=host"]}}`)
	same(t, c, &Config{File: usual, Env: map[string]string{}, LeftOut: []string{"build.options", "initializeCommand", "mounts", "privileged", "runArgs"}})
}

func TestFeatures(t *testing.T) {
	c := mustRead(t, `{"features": {"ghcr.io/devcontainers/features/python:1": {"version": 3.10}, "node": "lts", "git": false,
		"ghcr.io/devcontainers/features/go@sha256:ab": {}}}`)
	var got []string
	for _, f := range c.Features {
		got = append(got, f.Name+"="+f.Version)
	}
	same(t, got, []string{"go=", "python=3.10", "node=lts"})
}

func TestBrokenFiles(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                            "is empty",
		"\xff\xfe{\x00}\x00":             "UTF-16",
		"{\n\"image\": \"a\"\n\"b\": 1}": "line 3",
		`[]`:                             "one JSON object",
		`{"image": 22}`:                  "unexpected number in image",
		`{"remoteEnv": {"A": []}}`:       "unexpected array in remoteEnv",
		`{"onCreateCommand": {"a": {}}}`: "onCreateCommand.a must be",
		`{"build": {"dockerfile": "../../file"}}`: "not in the project",
		`{"dockerComposeFile": "/etc/c.yml"}`:     "not in the project",
		strings.Repeat("[", 20_000):               "line 2",
		strings.Repeat(" ", maxFileBytes+1):       "over the limit",
	} {
		_, err := read(text)
		if !fault.IsInput(err) || !strings.Contains(err.Error(), usual) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.200v, want %q", text, err, want)
		}
	}
}
