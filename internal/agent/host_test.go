package agent

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// install makes a tree and puts its bin alone on the PATH. An entry is
// "PATH native", "PATH script" or "PATH TARGET", a link.
func install(t *testing.T, entries ...string) string {
	t.Helper()
	// The brackets would break a glob that included the root.
	root := filepath.Join(realPath(t.TempDir()), "my [tools]")
	// The smallest header that debug/elf reads: 64 bits, little-endian, version 1.
	native := make([]byte, 64)
	copy(native, "\x7fELF\x02\x01\x01")
	native[20] = 1
	for _, entry := range entries {
		name, kind, _ := strings.Cut(entry, " ")
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if content, ok := map[string][]byte{"native": native, "script": []byte("#!/bin/sh\n")}[kind]; ok {
			err = errors.Join(err, os.WriteFile(path, content, 0o755))
		} else {
			err = errors.Join(err, os.Symlink(filepath.Join(root, kind), path))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Join(root, "bin"))
	return root
}

func TestOnHost(t *testing.T) {
	const (
		claude = "lib/node_modules/@anthropic-ai/claude-code"
		nested = claude + "/node_modules/@anthropic-ai/claude-code-linux-x64/claude"
		vendor = "node_modules/@openai/codex-linux-arm64/vendor/aarch64-unknown-linux-musl"
	)
	for _, tt := range []struct {
		name, agent, bin string
		tree, want       []string
	}{
		{
			name: "native installer", agent: "claude",
			tree: []string{"bin/claude share/versions/2.1", "share/versions/2.1 native"},
			want: []string{"share/versions/2.1:bin/claude"},
		},
		{
			name: "npm", agent: "claude",
			tree: []string{"bin/claude " + claude + "/bin/claude.exe", claude + "/bin/claude.exe native"},
			want: []string{claude + "/bin/claude.exe:bin/claude"},
		},
		{
			name: "npm without install scripts", agent: "claude",
			tree: []string{"bin/claude " + claude + "/bin/claude.exe", claude + "/bin/claude.exe script", nested + " native"},
			want: []string{nested + ":bin/claude"},
		},
		{
			name: "npm in a project", agent: "codex", bin: "node_modules/.bin/codex",
			tree: []string{
				"node_modules/.bin/codex node_modules/@openai/codex/bin/codex.js", "node_modules/@openai/codex/bin/codex.js script",
				vendor + "/bin/codex native", vendor + "/bin/codex-code-mode-host native", vendor + "/codex-path/rg native",
			},
			want: []string{vendor + "/bin/codex:bin/codex", vendor + "/bin/codex-code-mode-host:bin/codex-code-mode-host", vendor + "/codex-path:codex-path"},
		},
		{
			name: "beside a login", agent: "codex",
			tree: []string{"bin/codex .codex/bin/codex", ".codex/bin/codex native", ".codex/auth.json script", ".codex/codex-package.json script"},
			want: []string{".codex/bin/codex:bin/codex", ".codex/codex-package.json:codex-package.json"},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			root := install(t, tt.tree...)
			t.Chdir(root)
			var want []string
			for _, mount := range tt.want {
				want = append(want, root+"/"+strings.Replace(mount, ":", ":/opt/toolchains/"+tt.agent+"/", 1))
			}
			got, err := preset(t, tt.agent).Program.FindOnHost(tt.bin)
			if err != nil || !slices.Equal(got.Mounts, want) || !strings.HasSuffix(want[0], ":"+got.Bin) {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestOnHostForNode(t *testing.T) {
	const gemini = "lib/node_modules/@google/gemini-cli"
	root := install(t, "bin/gemini "+gemini+"/bundle/gemini.js", gemini+"/bundle/gemini.js script", "bin/node script", "real/node native")
	program := preset(t, "gemini").Program
	got, err := program.FindOnHost("")
	wantMounts := []string{root + "/" + gemini + ":/opt/toolchains/gemini/package"}
	if err != nil || !slices.Equal(got.Mounts, wantMounts) || got.Script != "/opt/toolchains/gemini/package/bundle/gemini.js" {
		t.Errorf("with only a wrapper of node, got %q, %v", got, err)
	}
	refused(t, program.NoNodeError(got), "your PATH has none", "image that has Node")

	t.Setenv("PATH", root+"/bin:"+root+"/real")
	got, err = program.FindOnHost("")
	wantMounts = append(wantMounts, root+"/real/node:/opt/toolchains/gemini/libexec/node")
	if err != nil || !slices.Equal(got.Mounts, wantMounts) {
		t.Errorf("got %q, %v", got, err)
	}
	refused(t, program.NoNodeError(got), "needs libraries")
}

func TestWhatAnAgentNeeds(t *testing.T) {
	program := preset(t, "opencode").Program
	t.Chdir(install(t, "rg native"))
	t.Setenv("PATH", ".")
	_, err := program.FindNeeded("rg")
	refused(t, err, "opencode needs rg", "image.packages")

	root := install(t, "bin/rg native")
	if got, err := program.FindNeeded("rg"); err != nil || got != root+"/bin/rg:/opt/toolchains/opencode/bin/rg" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnHostSaysHowToGetIt(t *testing.T) {
	const script = "node_modules/@openai/codex/bin/codex.js"
	for _, tt := range []struct {
		bin, want string
		tree      []string
	}{
		{"", "npm install -g @openai/codex", nil},
		{"/no/such/codex", "/no/such/codex", []string{"bin/codex native"}},
		{"", "is a wrapper", []string{"bin/codex script"}},
		{"", "is a wrapper", []string{"bin/codex " + script, script + " script"}},
		{"", "is a wrapper", []string{"bin/codex bin/mise", "bin/mise native"}},
	} {
		install(t, tt.tree...)
		_, err := preset(t, "codex").Program.FindOnHost(tt.bin)
		refused(t, err, tt.want, "LANEWARD_AGENT_BIN")
	}
}
