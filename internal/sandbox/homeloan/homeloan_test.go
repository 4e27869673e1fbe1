package homeloan

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// newHome returns a Home, and a function that runs a script in it as a container might. ../outside is empty.
func newHome(t *testing.T) (Home, func(script string) string) {
	top := t.TempDir()
	h := Home{Dir: filepath.Join(top, "home"), Ledger: filepath.Join(top, "ledger"), UID: -1, GID: -1}
	return h, func(script string) string {
		t.Helper()
		out, err := exec.Command("sh", "-ec", `mkdir -p "$0" "$0/../outside"; cd "$0"; `+script, h.Dir).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return strings.Join(strings.Fields(string(out)), " ")
	}
}

const listAll = `find . ../outside -mindepth 1 -printf '%p:%y\n' | LC_ALL=C sort`

func file(name, text string) Item { return Item{Name: name, Mode: 0o644, Data: []byte(text)} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheContainersOwnFilesStay(t *testing.T) {
	h, sh := newHome(t)
	sh(`mkdir a; echo own > a/rules`)
	script := Item{Name: "a/skills/\xff/run", Mode: 0o755, Data: []byte("#!/bin/sh\necho ran")}
	must(t, h.Lend([]Item{file("a/rules", "lent\n"), script, file("b/c/d", "")}))
	expect(t, sh(`cat a/rules; a/skills/*/run; echo edit > a/rules; touch b/session; chmod 0 b/c b a .`), "lent ran")
	must(t, h.TakeBack())
	expect(t, sh(listAll+`; cat a/rules; test ! -e ../ledger`), "./a/rules:f ./a:d ./b/session:f ./b:d own")
}

func TestNoLinkIsFollowed(t *testing.T) {
	h, sh := newHome(t)
	before := sh(`echo safe > ../outside/x; ln -s ../outside a; ln -s ../outside/x b; mkfifo c; mkdir -p d/e; chmod 500 d;` + listAll)
	items := []Item{file("a/x", "1"), file("b", "2"), file("c/x", "3"), file("d", "4")}
	must(t, h.Lend(items))
	expect(t, sh(`cat a/x b c/x d ../outside/x`), "1234safe")
	must(t, h.TakeBack())
	expect(t, sh(listAll), before)

	must(t, h.Lend(items))
	sh(`rm -r a b c; ln -s ../outside a; ln -s ../outside c; mkdir b`)
	must(t, h.TakeBack())
	expect(t, sh(`cat ../outside/x`), "safe")
}

func TestTheNextLoanEndsOneThatAKillLeft(t *testing.T) {
	h, sh := newHome(t)
	sh(`echo own > kept`)
	must(t, h.Lend([]Item{file("kept", "lent"), file("old/skill", "")}))
	sh(`cp ../ledger/changes.json ../copy`)
	must(t, h.Lend(nil))
	expect(t, sh(listAll+`; cat kept`), "./kept:f own")

	sh(`mkdir ../ledger; mv ../copy ../ledger/changes.json`) // as if nothing had been changed yet
	must(t, h.TakeBack())
	expect(t, sh(`cat kept`), "own")
}

func TestTheEarlierItemWins(t *testing.T) {
	h, sh := newHome(t)
	sh("")
	must(t, h.Lend([]Item{{Name: "a/dir", Mode: fs.ModeDir | 0o755}, file("a/dir/x", ""), file("a", ""), file("a/f", "1"), file("a/f", "2")}))
	expect(t, sh(listAll+`; cat a/f`), "./a/dir:d ./a/f:f ./a:d 1")
	for _, name := range []string{"../outside/x", "/x", ".", "a/../b"} {
		if h.Lend([]Item{file(name, "")}) == nil {
			t.Errorf("%s was lent", name)
		}
	}
}
