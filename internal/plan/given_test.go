package plan_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// addAndList adds a lane, and returns the files that it was given.
func addAndList(t *testing.T, f *runnertest.Fixture, id string) worktree.GivenFiles {
	t.Helper()
	f.Add(f.Request(id))
	given, err := files.Worktree(f.Runner.Dirs, f.Lane(id)).Given()
	if err != nil {
		t.Fatal(err)
	}
	return given
}

func wantGiven(t *testing.T, given worktree.GivenFiles, want map[string]string) {
	t.Helper()
	if !maps.EqualFunc(given, want, func(file worktree.GivenFile, text string) bool { return string(file.Data) == text }) {
		t.Errorf("got %q, want %q", slices.Sorted(maps.Keys(given)), want)
		for name, file := range given {
			t.Logf("%s: %q", name, file.Data)
		}
	}
}

func setCopy(t *testing.T, f *runnertest.Fixture, entries string) {
	t.Helper()
	dir, name := filepath.Split(f.Runner.Dirs.ConfigFile())
	gittest.Write(t, dir, gittest.Files{name: `{"version": 1, "copy": [` + entries + `]}`})
}

func TestOnlyUncommittedValuesAreMasked(t *testing.T) {
	f := runnertest.New(t, gittest.Files{
		"src/a": "", ".gitignore": "/.env\n", ".env.example": "NAME=Shop\nKEY=yours\n",
		".env.test": "KEY=for-tests # note\n", "src/.env": "A=one\nB=two\n", "src/.env.ci": "A=one\nPORT=1\n",
	})
	gittest.Write(t, f.Repo, gittest.Files{
		".env": "set -a\nNAME=Shop\nKEY=hunter2\nsource hunter2\n", "src/.env": "A=one\nB=hunter2\n", "src/.env.ci": "A=one\nPORT=2\n",
	})
	wantGiven(t, addAndList(t, f, "a"), map[string]string{
		".env": "\nNAME=Shop\nKEY=laneward-masked-KEY\n\n", "src/.env": "A=one\nB=laneward-masked-B\n",
	})
	f.WantMessage(".env:1, .env:4: not NAME=VALUE")
	f.WantMessage("src/.env has values that are not committed (B)")
	if strings.Contains(f.Messages(), "hunter2") || strings.Contains(f.Messages(), ".env.test") {
		t.Error(f.Messages())
	}
}

func TestACommittedSecretIsWarnedOfOnce(t *testing.T) {
	token := "ghp_" + strings.Repeat("q7Zp", 9)
	f := runnertest.New(t, gittest.Files{".gitignore": ".env\n", "src/api.js": token, "src/mail.js": "k-4471-pqzm"})
	f.Add(f.Request("a"))
	gittest.Commit(t, f.Repo, gittest.Files{"src/api.js": token + " edited"})
	gittest.Write(t, f.Repo, gittest.Files{".env": "MAIL_KEY=k-4471-pqzm\n"})
	f.Add(f.Request("b"))
	f.Add(f.Request("c"))
	f.WantMessage("a: a secret seems to be committed in src/api.js (a GitHub token);")
	f.WantMessage("b: a secret seems to be committed in src/mail.js (the value of your MAIL_KEY);")
	if text := f.Messages(); strings.Count(text, "a secret seems") != 2 || strings.Contains(text, token) || strings.Contains(text, "pqzm") {
		t.Error(text)
	}
}

func TestLaterLanesGoOnWithTheSearchForSecrets(t *testing.T) {
	tree := gittest.Files{"src/z/api.js": "ghp_" + strings.Repeat("q7Zp", 9)}
	for i := range 20 {
		tree[fmt.Sprint("src/", i)] = strings.Repeat("filler ", 35_000)
	}
	f := runnertest.New(t, tree)
	f.Add(f.Request("a"))
	f.Add(f.Request("b"))
	f.WantMessage("b: a secret seems to be committed in src/z/api.js")
}

func TestCopies(t *testing.T) {
	f := runnertest.New(t, gittest.Files{
		"src/a": "committed", ".gitignore": "*.properties\nprivate/\nnode_modules/\n*.key\n", config.IncludeFile: "*.key\n!other.key\n",
	})
	gittest.Write(t, f.Repo, gittest.Files{
		"local.properties": "sdk", "src/local.properties": "not asked for", "src/a": "edited", "src/new": "not ignored",
		"private/run": "#!/bin/sh", "private/.env": "K=hunter2\n", "private/prod.env": "K=hunter2\n", "private/link": "-> ../local.properties",
		"private/x/a.key": "a", "src/b.key": "b", "other.key": "c", "node_modules/x/d.key": "d",
	})
	setCopy(t, f, `"local.properties", "private/", "src/a", "src/new"`)
	want := map[string]string{
		"local.properties": "sdk", "private/run": "#!/bin/sh", "private/x/a.key": "a",
		"private/.env": "K=laneward-masked-K\n", "private/prod.env": "K=laneward-masked-K\n",
	}
	given := addAndList(t, f, "a")
	wantGiven(t, given, want)
	if !given["private/run"].Executable || !given["local.properties"].Copied {
		t.Errorf("got %+v", given)
	}
	f.WantMessage("does not get private/link")
	f.WantMessage("copy: src/new matches no file that git ignores")

	if _, err := f.Runner.Settings(f.Repo).Trust(); err != nil {
		t.Fatal(err)
	}
	want["src/b.key"] = "b"
	wantGiven(t, addAndList(t, f, "b"), want)
}

func TestCopyRefusesLinksAndLargeFiles(t *testing.T) {
	outside := gittest.TempDir(t)
	gittest.Write(t, outside, gittest.Files{"key": "hunter2"})
	f := runnertest.New(t, gittest.Files{"src/a": "", ".gitignore": "x*\n", "linked": "-> " + outside})
	gittest.Write(t, f.Repo, gittest.Files{"xlink": "-> " + outside + "/key", "xlarge": strings.Repeat("x", 32<<20+1)})
	for entry, words := range map[string]string{"xlink": "symbolic link", "linked/key": "symbolic link", "xlarge": "32 MiB", "../key": "inside the repository"} {
		setCopy(t, f, `"`+entry+`"`)
		_, err := f.Runner.Add(t.Context(), f.Request("a"))
		runnertest.WantRefused(t, err, words)
	}
}

func TestSecretsInASubmoduleAreTreatedAlike(t *testing.T) {
	f := runnertest.New(t, gittest.Files{"src/a": ""})
	lib := gittest.Init(t, gittest.Files{
		".gitignore": ".env\nlocal.*\n", ".env.ci": "A=one\n", ".env.test": "A=one\n", "api.js": "ghp_" + strings.Repeat("q7Zp", 9),
	})
	gittest.AddSubmodule(t, f.Repo, lib, "lib")
	gittest.Write(t, f.Repo, gittest.Files{"lib/.env": "KEY=hunter2\n", "lib/.env.ci": "A=hunter2\n", "lib/local.ini": "asked for", "lib/local.key": "not"})
	setCopy(t, f, `"lib/local.ini"`)
	wantGiven(t, addAndList(t, f, "a"), map[string]string{
		"lib/.env": "KEY=laneward-masked-KEY\n", "lib/.env.ci": "A=laneward-masked-A\n", "lib/local.ini": "asked for",
	})
	f.WantMessage("a secret seems to be committed in lib/api.js")

	// The clone is still found under its name, though its checkout is gone.
	gittest.Write(t, f.Repo, gittest.Files{"lib": gittest.Gone})
	wantGiven(t, addAndList(t, f, "b"), nil)
	if gittest.Read(t, files.Worktree(f.Runner.Dirs, f.Lane("b")).Path())["lib/.env.ci"] != "A=one\n" {
		t.Error("the lane lacks the submodule")
	}
}
