package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAMisspelledVerdictKeyIsAnError(t *testing.T) {
	const lane = `[{"name": "a", "command": ["a"]}]`
	inCheck := func(member string) string {
		return `"checks": {"lane": [{"name": "a", "command": ["a"], ` + member + `}]}`
	}
	var noise strings.Builder // enough to use up the warnings
	for i := range 2 * maxWarnings {
		fmt.Fprintf(&noise, `"x%d": 0, `, i)
	}
	for _, member := range []string{
		`"Checks": {"lane": ` + lane + `}`, `"check": {}`, `"chekcs": {}`, `"checks ": {}`, noise.String() + `"CHECKS": {}`,
		`"checks.lane": ` + lane, `"lane": ` + lane, `"checks": {"Lane": []}`, `"checks": {"lanes": []}`,
		`"checks": {"test": {"command": ["a"]}}`, `"checks": {"test": ["npm", "test"]}`, `"checks": {"name": "a", "command": ["a"]}`,
		`"laneward": {"checks": {"lane": []}}`, `"repos": {"/a": {"setup": [["a"]]}}`,
		`"SETUP": []`, `"set_up": []`, `"steup": []`, `"image": {"setup": []}`, `"checks": {"setup": []}`, inCheck(`"setup": []`),
		`"test_paths": []`, `"checks": {"testPaths": []}`, `"checks": {"test-path": []}`,
		`"Database": true`, `"databse": true`, `"database.migrate": ["a"]`, `"migrate": ["a"]`, `"database": {"migrations": ["a"]}`,
		`"Install": [` + oneStep + `]`, `"instal": [["npm", "ci"]]`, `"installs": ` + oneStep, `"install_steps": [{"command": ["a"]}]`,
		`"image": {"install": [` + oneStep + `]}`, `"checks": {"lane": [], "install": [` + oneStep + `]}`, `"repos": {"/a": {"install": [` + oneStep + `]}}`,
		`"install": [{"command": ["a"], "input": []}]`, `"install": [{"command": ["a"], "files": []}]`, `"install": [{"cmd": ["a"], "inputs": []}]`,
		`"install": [{"command": ["a"], "inputs": [], "Inputs": ["b"]}]`, `"install": [{"command": ["a"], "inputs": [], "args": ["b"]}]`,
		`"install": [` + oneStep + `], "inputs": ["c"]`, `"install.inputs": ["c"]`, `"install.command": ["a"]`,
		inCheck(`"timout": "1s"`), inCheck(`"Command": ["b"]`), inCheck(`"args": ["b"]`),
	} {
		for _, put := range []func(site){
			func(s site) { s.project("{" + member + "}") },
			func(s site) { s.user("{" + member + "}") },
			func(s site) { s.user(`{"repositories": {"REPO": {` + member + `}}}`) },
		} {
			s := newSite(t)
			put(s)
			if _, err := s.Load(); err == nil {
				t.Errorf("{%s} was accepted", member)
			} else {
				refused(t, err, "judged without it")
			}
		}
	}
}

func TestOtherUnknownKeysAreWarnings(t *testing.T) {
	s := newSite(t)
	for _, member := range []string{
		`"name": "shop"`, `"lang": "go"`, `"checksum": "a"`, `"timeout": "1m"`, `"description": {"setup": "see the README"}`,
		`"checks": {"comment": "none yet"}`, `"database": {"version": 16}`, `"/srv/setup": {}`, `"limits.pids": 1`,
		`"installer": "pnpm"`, `"installed": true`, `"uninstall": ["a"]`, `"image": {"install": ["curl"]}`, `"scripts": {"install": ["npm", "ci"]}`,
		`"dependencies": {"left-pad": "1"}`, `"inputs": ["a"]`, `"checks": {"lane": [{"name": "a", "command": ["a"], "inputs": ["src"]}]}`,
		`"install": [{"name": "deps", "command": ["a"], "inputs": []}]`,
	} {
		s.project("{" + member + "}")
		warned(t, s.load(), "unknown key")
	}
}
