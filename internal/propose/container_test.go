package propose

import (
	"strings"
	"testing"
)

func TestDevcontainers(t *testing.T) {
	const file = ".devcontainer/devcontainer.json"
	for name, tt := range map[string]struct {
		host       Host
		files      []string
		want, note string // want is the image, env.set and setup
	}{
		"an image, with all that would reach the host": {
			hostWith(), []string{file, `{
				"image": "example.test/typescript-node:1-22-bookworm", // ours
				"initializeCommand": "touch /tmp/host", "mounts": ["source=/,target=/host"], "runArgs": ["--privileged"],
				"containerEnv": {"MODE": "dev", "HTTPS_PROXY": "x", "TOKEN": "${localEnv:TOKEN}"},
				"onCreateCommand": "sudo apt-get update && sudo apt-get install -y libpq-dev",
				"postCreateCommand": "npm install && ./gen --all && curl https://example.test/x -o x",
			}`},
			"[{base:example.test/typescript-node:1-22-bookworm,packages:[libpq-dev]},{MODE:dev},[[sh,-c,./gen --all]]]",
			"initializeCommand",
		},
		"an image that cannot be pulled": {
			withoutImages(), []string{".devcontainer.json", `{"image": "example.test/dev", "postCreateCommand": "./gen && npm run gen"}`},
			"[{},null,[[sh,-c,npm run gen]]]", "cannot be pulled",
		},
		"an image that the project has outgrown": {
			hostWith(), []string{file, `{"image": "example.test/javascript-node:0-18"}`, ".nvmrc", "22"},
			"[{base:node:22},null,[]]", "asks for another Node",
		},
		"a feature's version": {
			hostWith(), []string{file, `{"features": {"ghcr.io/devcontainers/features/node:1": {"version": "24"}, "ghcr.io/a/b/terraform:1": {}}}`},
			"[{base:node:24},null,[]]", "terraform",
		},
		"a Dockerfile that only names an image": {
			hostWith(), []string{file, `{"build": {"dockerfile": "Dockerfile"}}`, ".devcontainer/Dockerfile", "# ours\r\nFROM node:24\r\n"},
			"[{base:node:24},null,[]]", "",
		},
		"a Dockerfile": {
			hostWith(), []string{file, `{"build": {"dockerfile": "Dockerfile", "context": "..", "args": {"V": "1"}}}`, ".devcontainer/Dockerfile", "FROM a\nRUN b"},
			"[{base:node:lts,containerfile:.devcontainer/Dockerfile,args:{V:1}},null,[]]", "laneward trust",
		},
		"a service of a compose file": {
			hostWith(), []string{
				file, `{"dockerComposeFile": "compose.yml", "service": "app"}`,
				".devcontainer/compose.yml", "services:\n  app: {image: 'node:20', environment: {PGHOST: db}}\n  db: {image: postgres}",
			},
			"[{base:node:20},{PGHOST:db},[]]", "lanes get postgres",
		},
		"a broken file": {hostWith(), []string{file, "{,"}, "[{base:node:lts},null,[]]", file},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := loadable(t, tt.host, append(tt.files, "package.json", "{}", ".gitignore", "node_modules")...)
			if got := compact(t, p.Project.Image, p.Project.Env.Set, p.Project.Setup); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
			if !strings.Contains(strings.Join(p.Notes, "\n"), tt.note) {
				t.Errorf("no note has %q: %q", tt.note, p.Notes)
			}
		})
	}
}
