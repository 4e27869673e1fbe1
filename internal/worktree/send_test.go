package worktree

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/markers"
)

// A remoteLane is a lane at home and its equal in a pod.
type remoteLane struct {
	home, pod *Worktree
	sent      string // what Send wrote
	last      string // the tree that both have
}

func describePod(t *testing.T, home *Worktree) *Worktree {
	pod, dir := *home, gittest.TempDir(t)
	pod.Dir, pod.Cache = dir+"/lane", dir+"/cache"
	pod.Repo = &gitrepo.Repo{Root: dir + "/repo", CommonDir: dir + "/repo/.git"}
	return &pod
}

func sendToPod(t *testing.T, home *Worktree) *remoteLane {
	t.Helper()
	var stream bytes.Buffer
	tree, err := home.Send(t.Context(), &stream)
	check(t, err)
	l := &remoteLane{home: home, pod: describePod(t, home), sent: stream.String(), last: tree}
	arrived, err := l.pod.CreateFromSent(t.Context(), &stream)
	check(t, err)
	equal(t, "the tree in the pod", arrived, tree)
	return l
}

// work has the agent write files, and brings its tree home. It returns the stream and what was set aside.
func (l *remoteLane) work(t *testing.T, files gittest.Files) (stream string, setAside []Hazard) {
	t.Helper()
	if !l.pod.IsLent() {
		check(t, l.pod.Lend(-1, -1))
	}
	gittest.Write(t, l.pod.Path(), files)
	tree := evidence(t, l.pod).Tree
	var out strings.Builder
	check(t, l.pod.SendTree(t.Context(), tree, l.last, &out))
	check(t, l.home.ReceiveTree(t.Context(), tree, l.last, strings.NewReader(out.String())))
	ev, setAside, err := l.home.BringTo(t.Context(), tree)
	check(t, err)
	equal(t, "the tree at home", ev.Tree, tree)
	l.last = tree
	return out.String(), setAside
}

// workAlike is work where both worktrees must then have the same files. It returns the stream.
func (l *remoteLane) workAlike(t *testing.T, files gittest.Files) string {
	t.Helper()
	stream, setAside := l.work(t, files)
	wantHazards(t, setAside)
	l.wantAlike(t)
	return stream
}

func (l *remoteLane) wantAlike(t *testing.T) {
	t.Helper()
	equal(t, "the files", readFiles(t, l.home.Path()), readFiles(t, l.pod.Path()))
}

func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Fatalf("%q was sent", word)
		}
	}
}

func TestARemoteLaneMakesTheRoundTrip(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"history": "of old"}, "--object-format=sha256")
	gittest.Git(t, r.Root, "config", "core.autocrlf", "true")
	gittest.Git(t, r.Root, "config", "remote.origin.url", "a credential")
	base := gittest.Files{
		"history": gittest.Gone, ".gitattributes": "*.sh eol=lf\n", "text": "a\r\nb\r\n", "old": "to be renamed",
		"dir/a": "a", "file": "f", "link": "-> dir", "mode": "m",
	}
	gittest.Commit(t, r.Root, base)
	gittest.Git(t, r.Root, "tag", "v1")
	gittest.Write(t, r.Root, gittest.Files{"dirty": "not committed", ".git/info/exclude": "*.mine\n"})
	home := newDirtyLane(t, r, "one")
	runLane(t, home, gittest.Files{"earlier": "work from before", markers.Note: "<<<<<<< a note"})

	l := sendToPod(t, home)
	l.wantAlike(t)
	lacks(t, l.sent, "of old", "a credential")
	equal(t, "the pod's tag", laneGit(t, l.pod.Dir, "describe", "--tags"), "v1")
	stream := l.workAlike(t, gittest.Files{
		"old": gittest.Gone, "new": "to be renamed", "dir": "now a file", "file/b": "now a directory", "link/c": "was a link", "mode": "#!m",
		"new link": "-> /etc/passwd", "odd\n\xff": "\x00", "text": "a\r\nc\r\n", "a.sh": "x\n", ".gitattributes": "* -text\n", markers.Note: gittest.Gone,
	})
	lacks(t, stream, "to be renamed", "work from before", "not committed")
	stream, _ = l.work(t, gittest.Files{"notes.mine": "ignored by the person"})
	equal(t, "the stream for no change", stream, "")

	l = sendToPod(t, home)
	l.wantAlike(t)
	maps.Copy(base, gittest.Files{"new": gittest.Gone, "new link": gittest.Gone, "odd\n\xff": gittest.Gone, "a.sh": gittest.Gone, "earlier": gittest.Gone})
	base[".gitattributes"] = "*.sh eol=lf\n"
	l.workAlike(t, base)
	wantChanges(t, home)

	cut := describePod(t, home)
	_, err := cut.CreateFromSent(t.Context(), strings.NewReader(l.sent[:strings.LastIndex(l.sent, home.Base)]))
	wantInputError(t, err, "lacks the commit")
	equal(t, "a repository is left", fileio.Exists(cut.Repo.Root), false)
}

func TestARemoteLaneKeepsItsGivenFilesMasked(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{".gitignore": "/.env\n", "tracked.env": "K=committed\n"})
	gittest.Write(t, r.Root, gittest.Files{".env": "K=real\n", "tracked.env": "K=real\n"})
	given := gittest.Files{".env": "K=mask\n", "tracked.env": "K=mask\n", "shown/.env": "K=mask\n"}
	home := newLane(t, r, given)
	gittest.Write(t, home.Path(), gittest.Files{".env": "K=real\n"})
	l := sendToPod(t, home)
	lacks(t, l.sent, "K=real")

	_, setAside := l.work(t, gittest.Files{".env": "K=edit\n", "tracked.env": "K=edit\n", "shown/.env": "K=edit\n"})
	wantHazards(t, setAside)
	equal(t, "placeholders", evidence(t, home).Placeholders, []string{"shown/.env", "tracked.env"})
	equal(t, "withheld", home.isWithheld("shown/.env"), true)

	l = sendToPod(t, home)
	_, setAside = l.work(t, given)
	wantHazards(t, setAside)
	check(t, home.Lend(-1, -1))
	equal(t, "at home", gittest.Read(t, home.Path()), gittest.Files{".gitignore": "/.env\n", ".env": "K=real\n", "tracked.env": "K=mask\n", "shown/.env": "K=mask\n"})
}

func TestBringToLosesNothingOfThePersons(t *testing.T) {
	t.Parallel()
	home := newLane(t, newRepo(t, gittest.Files{".gitignore": "*.log\nout\n", "a": "1", "b": "1", "dir/c": "1", "sum": "1", "old": "1"}), nil)
	runSetup(t, home, gittest.Files{"sum": "setup's", "old": gittest.Gone, "gen": "setup's"})
	l := sendToPod(t, home)
	_, setAside := l.work(t, gittest.Files{"a": "2", "sum": "setup's", "old": gittest.Gone, "gen": "agent's"})
	wantHazards(t, setAside)

	outside := gittest.TempDir(t)
	gittest.Write(t, home.Path(), gittest.Files{"a": "mine", "b": gittest.Gone, "added": "mine", "dir": "-> " + outside, "x.log": "mine", "out/x": "mine"})
	_, setAside = l.work(t, gittest.Files{"dir/c": "2", ".gitignore": "out\n"})
	wantHazards(t, setAside, "notes added", "notes dir", "notes a", "notes x.log")
	equal(t, "what was set aside", gittest.Read(t, filepath.Dir(setAside[2].MovedTo)), gittest.Files{"a": "mine"})
	equal(t, "beyond the link", gittest.Read(t, outside), gittest.Files{})
	equal(t, "an ignored file", gittest.Read(t, home.Path())["out/x"], "mine")

	// A kill leaves the worktree lent, with files of two trees.
	older := l.last
	l.work(t, gittest.Files{"a": "3", "b": "3"})
	check(t, home.Lend(-1, -1))
	gittest.Write(t, home.Path(), gittest.Files{"a": "2"})
	check(t, home.storeRecord(broughtRecord, []string{older, l.last}))
	_, setAside = l.work(t, gittest.Files{"a": "4", "b": "4"})
	wantHazards(t, setAside)
}

func TestBringToQuarantinesHazards(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), nil)
	f := new(objectForger)
	blob := f.add("blob", "x")
	tree := f.tree("40000 bare", f.tree("100644 HEAD", blob, "100644 commondir", blob))
	check(t, w.ReceiveTree(t.Context(), tree, "", strings.NewReader(f.String())))
	_, setAside, err := w.BringTo(t.Context(), tree)
	check(t, err)
	wantHazards(t, setAside, "fails bare")
	wantChanges(t, w, "deleted a")
}

func TestARemoteLaneHasItsSubmodules(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, gittest.Files{"a": "1"})
	gittest.Git(t, r.Root, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",empty")
	gittest.Git(t, r.Root, "commit", "-m", "Add a submodule that is not initialised")
	l := sendToPod(t, newLane(t, r, nil))
	lacks(t, l.workAlike(t, gittest.Files{"vendor/lib/data/case": "2", "empty": gittest.Gone}), "#!run")
	l = sendToPod(t, l.home)
	l.workAlike(t, gittest.Files{"vendor/lib/data": "now a file"})
	check(t, os.Mkdir(l.pod.Path()+"/empty", 0o755))
	l.workAlike(t, gittest.Files{"vendor/lib/data/case": "1\n"})
	wantChanges(t, l.home)
}

func TestARemoteLaneKeepsItsCone(t *testing.T) {
	t.Parallel()
	r, setRemote := sparseClone(t)
	fetched := gittest.Git(t, r.Root, "rev-parse", "HEAD:src/lib/b")
	gittest.Git(t, r.Root, "cat-file", "blob", fetched)
	setRemote(false)
	l := sendToPod(t, newLane(t, r, nil))
	lacks(t, l.sent, fetched)
	equal(t, "the pod's status", laneGit(t, l.pod.Dir, "status", "--short"), "")
	l.workAlike(t, gittest.Files{"src/app/a": "2\n", "docs/new": "n", "src/app/as outside": "c"})
	sendToPod(t, l.home).wantAlike(t)

	f := new(objectForger)
	tree := f.tree("100644 stolen", fetched)
	wantInputError(t, l.home.ReceiveTree(t.Context(), tree, "", strings.NewReader(f.String())), "lacks the object")
}

func TestARemoteLaneHasItsLFSFiles(t *testing.T) {
	t.Parallel()
	r := lfsRepo(t, gittest.Files{"a.bin": "of old"})
	gittest.Commit(t, r.Root, gittest.Files{"a.bin": "large a", "b.bin": "large b"})
	l := sendToPod(t, newLane(t, r, nil))
	lacks(t, l.sent, "of old")
	large := strings.Repeat("x", 1<<20)
	lacks(t, l.workAlike(t, gittest.Files{"a.bin": large, "copy.bin": "large b"}), "large b")
	sendToPod(t, l.home).wantAlike(t)

	pointerTo := func(content string) string {
		return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\r\noid sha256:%x\r\nsize %d\r\n", sha256.Sum256([]byte(content)), len(content))
	}
	f := new(objectForger)
	tree := f.tree("100644 stolen.bin", f.add("blob", pointerTo("of old")))
	wantInputError(t, l.home.ReceiveTree(t.Context(), tree, "", strings.NewReader(f.String())), "lacks the LFS file")
	tree = f.bomb(12, f.add("blob", pointerTo(large)))
	wantInputError(t, l.home.ReceiveTree(t.Context(), tree, "", strings.NewReader(f.String())), "more than 2048 MiB")
}

func TestAForgedTreeIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"dir/secret": "of old"})
	secretBlob, secretTree := gittest.Git(t, r.Root, "rev-parse", "HEAD:dir/secret"), gittest.Git(t, r.Root, "rev-parse", "HEAD:dir")
	gittest.Commit(t, r.Root, gittest.Files{"dir": gittest.Gone, "a": "1"})
	w := newLane(t, r, nil)
	before := gittest.Read(t, w.Dir)
	receive := func(tree, since, stream string) error {
		return w.ReceiveTree(t.Context(), tree, since, strings.NewReader(stream))
	}
	type forge func(f *objectForger, blob string) string
	for _, c := range []struct {
		words string
		tree  forge
	}{
		{"hasDotgit", func(f *objectForger, blob string) string { return f.tree("40000 .Git", f.tree("100644 config", blob)) }},
		{"hasDotdot", func(f *objectForger, blob string) string { return f.tree("40000 ..", f.tree("100644 escaped", blob)) }},
		{"duplicateEntries", func(f *objectForger, blob string) string { return f.tree("120000 a", blob, "40000 a", f.tree()) }},
		{"is not the id", func(*objectForger, string) string { return "HEAD" }},
		{"lacks the tree", func(_ *objectForger, blob string) string { return blob }},
		{"lacks the tree", func(*objectForger, string) string { return secretTree }},
		{"lacks the object", func(f *objectForger, _ string) string { return f.tree("100644 a", strings.Repeat("1", 40)) }},
		{"lacks the object", func(f *objectForger, _ string) string { return f.tree("40000 a", secretTree) }},
		{"lacks the object", func(f *objectForger, _ string) string {
			f.WriteString(secretBlob + " blob 5\nguess\n")
			return f.tree("100644 a", secretBlob)
		}},
		{"in place of a file", func(f *objectForger, blob string) string { return f.tree("100644 a", f.tree("100644 b", blob)) }},
		{"pins the submodule", func(f *objectForger, _ string) string { return f.tree("160000 a", w.Base) }},
		{"levels", func(f *objectForger, blob string) string { return f.bomb(101, blob) }},
		{"more than 2048 MiB", func(f *objectForger, _ string) string {
			return f.bomb(12, f.add("blob", strings.Repeat("x", 1<<20)))
		}},
	} {
		f := new(objectForger)
		tree := c.tree(f, f.add("blob", "content"))
		wantInputError(t, receive(tree, "", f.String()), c.words)
	}

	f := new(objectForger)
	tree := f.tree("100644 a", f.add("blob", "content"))
	wantInputError(t, receive(tree, secretTree, f.String()), "neither sent nor received")
	wantInputError(t, receive(tree, "", f.String()[:f.Len()-5]), "cut short")
	equal(t, "the lane's files", gittest.Read(t, w.Dir), before)

	repository := gittest.Read(t, r.CommonDir)
	check(t, receive(tree, "", f.String()))
	equal(t, "the repository", gittest.Read(t, r.CommonDir), repository)
	packs, _ := filepath.Glob(w.objectsDir() + "/pack/*")
	equal(t, "packs", packs, nil)
}
