// Package imports holds the rules on which package may depend on which, and on what it may do with its imports.
package imports

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/laneward/laneward/"

// layers lists the packages of the middle, from the top down. Each, with the
// packages beneath its directory, may import only those that come after it.
// Every other package of internal is a leaf, which may import lane alone.
var layers = []string{
	"cli", "channel", "hub", "conductor",
	"replay", "pod", "runner", "remote", "report", "attempt", "recovery", "removal", "judge", "toolhost",
	"plan", "services", "container", "allowlist", "store", "lane",
}

// notLayered are leaves that sit in a layer's directory because that layer is their main user.
var notLayered = []string{"internal/services/server", "internal/services/kind", "internal/conductor/unit"}

var rules = []struct {
	// A name ending in / covers everything beneath it.
	from, except, mustNotImport []string
	why                         string
}{
	{
		from: []string{"cmd/laneward-guest"}, mustNotImport: []string{"net", "os/user", "runtime/cgo"},
		why: "the guest must be static however it is built, to run in any image",
	},
	{
		from: []string{"internal/judge", "internal/judge/"}, mustNotImport: []string{"internal/store", "internal/plan", "internal/allowlist"},
		why: "a tree is judged by the rules that it is given, with no lane, lock or store",
	},
	{
		from: []string{"internal/lane"}, mustNotImport: []string{"net", "os/exec", "database/sql"},
		why: "the rules of a verdict do no I/O",
	},
	{
		from: []string{"internal/sandbox", "internal/sandbox/"}, mustNotImport: []string{"internal/worktree", "internal/worktree/", "internal/netgate", "internal/lane"},
		why: "a sandbox knows containers, not what they are for",
	},
	{
		from: []string{"internal/tools", "internal/tools/"}, mustNotImport: []string{"internal/netgate", "internal/netgate/", "internal/sandbox"},
		why: "a tool is handed a check and a way to run, and can make neither",
	},
	{
		from: []string{"internal/"}, except: []string{"internal/cli", "internal/tools/convert"}, // cli only starts it, as a hidden command
		mustNotImport: []string{"internal/tools/convert", "github.com/itchyny/gojq", "golang.org/x/net/html/charset", "codeberg.org/readeck/", "github.com/JohannesKaufmann/"},
		why:           "pages and jq filters are parsed in the tools' container, never on the host",
	},
	{
		from: []string{"internal/channel"}, mustNotImport: []string{"internal/channel/", "github.com/go-telegram/"},
		why: "the trust rule and the commands know no chat service",
	},
	{
		from: []string{"cmd/"}, mustNotImport: []string{"github.com/containers/podman/v5/pkg/specgen", "github.com/containers/podman/v5/pkg/bindings/"},
		why: "these need C headers and triple the import graph",
	},
}

func covers(names []string, pkg string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name == pkg || strings.HasSuffix(name, "/") && strings.HasPrefix(pkg, name)
	})
}

// listDeps returns a line for each package: its path, then all that it depends on.
func listDeps(t *testing.T) string {
	t.Helper()
	out, err := exec.Command("go", "list", "-buildvcs=false", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"cmd/...", module+"internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(out), module, "")
}

// layerOf returns a package's place in layers. A leaf counts as lane, the lowest.
func layerOf(pkg string) int {
	top, _, _ := strings.Cut(strings.TrimPrefix(pkg, "internal/"), "/")
	if i := slices.Index(layers, top); i >= 0 && !slices.Contains(notLayered, pkg) {
		return i
	}
	return len(layers) - 1
}

func TestImportsPointDown(t *testing.T) {
	seen := map[int]bool{}
	for line := range strings.Lines(listDeps(t)) {
		fields := strings.Fields(line)
		pkg, deps := fields[0], fields[1:]
		if !strings.HasPrefix(pkg, "internal/") {
			continue
		}
		seen[layerOf(pkg)] = true
		for _, dep := range deps {
			if strings.HasPrefix(dep, "internal/") && layerOf(dep) < layerOf(pkg) {
				t.Errorf("%s depends on %s, which is above it", pkg, dep)
			}
		}
	}
	if len(seen) != len(layers) {
		t.Errorf("only %d of the %d layers have a package", len(seen), len(layers))
	}
}

func TestImportRules(t *testing.T) {
	deps := listDeps(t)
	for _, rule := range rules {
		applied := false
		for line := range strings.Lines(deps) {
			fields := strings.Fields(line)
			if !covers(rule.from, fields[0]) || covers(rule.except, fields[0]) {
				continue
			}
			applied = true
			for _, dep := range fields[1:] {
				if covers(rule.mustNotImport, dep) {
					t.Errorf("%s depends on %s, but %s", fields[0], dep, rule.why)
				}
			}
		}
		if !applied {
			t.Errorf("no package matches %v", rule.from)
		}
	}
}
