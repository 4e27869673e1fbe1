// Package imports holds the rules on which package may depend on which.
package imports

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/laneward/laneward/"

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
		from: []string{"internal/"}, mustNotImport: []string{"internal/cli"},
		why: "imports point from cli to the leaves",
	},
	{
		from: []string{"internal/"}, except: []string{"internal/channel", "internal/channel/", "internal/cli", "internal/conductor", "internal/hub", "internal/conductor/notify"}, mustNotImport: []string{"internal/runner"},
		why: "imports point from runner to the leaves",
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

func TestImportRules(t *testing.T) {
	out, err := exec.Command("go", "list", "-buildvcs=false", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"cmd/...", module+"internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules {
		applied := false
		for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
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
