package worktree

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

// An exportedLane is a lane as Export wrote it.
type exportedLane struct {
	*transfer.Exported
	Delivery       transfer.Delivery
	source, change bytes.Buffer
}

func exportLane(t *testing.T, w *Worktree, origin string) *exportedLane {
	t.Helper()
	p := &exportedLane{Delivery: transfer.Delivery{Origin: cmp.Or(origin, w.Base), Base: w.Base, Tree: evidence(t, w).Tree}}
	var err error
	p.Exported, err = w.Objects().Export(t.Context(), p.Delivery.Origin, p.Delivery.Tree, &p.source, &p.change, func(_ string, content io.Reader) error {
		_, err := io.ReadAll(io.LimitReader(content, 2)) // what it leaves unread is still exported
		return err
	})
	check(t, err)
	p.Delivery.AutoCRLF, p.Delivery.EOL, p.Delivery.Submodules = p.AutoCRLF, p.EOL, p.Submodules
	return p
}

func receive(t testing.TB, d transfer.Delivery, objects string) (*gitrepo.Repo, error) {
	dir := gittest.TempDir(t)
	gittest.Write(t, dir, gittest.Files{"objects": objects})
	d.Files = []string{filepath.Join(dir, "objects")}
	return transfer.Import(t.Context(), filepath.Join(dir, "repo"), d)
}

// wantSameAfterImport receives the exported lane, and fails the test unless that
// gives the same worktree.
func (p *exportedLane) wantSameAfterImport(t *testing.T, as *Worktree) *Worktree {
	t.Helper()
	r, err := receive(t, p.Delivery, p.source.String()+p.change.String())
	check(t, err)
	w := newLane(t, r, nil)
	ev, _, err := w.BringTo(t.Context(), p.Delivery.Tree)
	check(t, err)
	equal(t, "the tree", ev.Tree, p.Delivery.Tree)
	equal(t, "the files", gittest.Read(t, w.Path()), gittest.Read(t, as.Path()))
	equal(t, "the history", laneGit(t, w.Dir, "rev-list", "HEAD"), as.Base)
	return w
}

// takeSourceFrom replaces the source stream with one from a checkout, as for a
// thin bundle.
func (p *exportedLane) takeSourceFrom(t *testing.T, checkout string) error {
	p.source.Reset()
	return transfer.ExportCommit(t.Context(), find(t, checkout), p.Delivery.Origin, p.Submodules, p.SourceLFS, gittest.TempDir(t), &p.source)
}

func TestEveryKindOfChangeArrives(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			r := newRepo(t, gittest.Files{"history": "never exported"}, "--object-format="+format)
			gittest.Git(t, r.Root, "config", "core.autocrlf", "true")
			gittest.Commit(t, r.Root, gittest.Files{"history": gittest.Gone, "text": "a\r\nb\r\n", "old": "x", "dir/a": "a", "file": "f", "link": "-> dir", "mode": "m", "empty": ""})
			w := newLane(t, r, nil)
			runLane(t, w, gittest.Files{
				"old": gittest.Gone, "dir": "now a file", "file/b": "now a directory", "link/c": "was a link", "mode": "#!m", "binary": "\x00\xff\n",
				"new link": "-> /etc/passwd", "odd\n\xff": strings.Repeat("x", 70_000), ".gitattributes": "* -text\n", "text": "a\r\nc\r\n",
			})
			p := exportLane(t, w, "")
			p.wantSameAfterImport(t, w)
			equal(t, "history is exported", strings.Contains(p.source.String(), "never exported"), false)

			gittest.Git(t, r.Root, "gc", "--quiet", "--aggressive")
			again := exportLane(t, w, "")
			equal(t, "after gc", again.source.String()+again.change.String(), p.source.String()+p.change.String())
		})
	}
}

func TestAThinStackedLaneArrivesThroughAShallowCheckout(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "a\n"})
	gittest.Commit(t, r.Root, gittest.Files{"b": "b\n"})
	first := newLane(t, r, nil)
	runLane(t, first, gittest.Files{"a": "first\n"})
	second := describeLane(t, r, "second")
	var err error
	second.Base, err = first.StackOn(t.Context(), first.Base, evidence(t, first).Tree)
	check(t, err)
	check(t, second.Create(t.Context(), nil))
	runLane(t, second, gittest.Files{"b": "second\n"})
	p := exportLane(t, second, first.Base)
	p.wantSameAfterImport(t, second)

	gittest.Commit(t, r.Root, gittest.Files{"later": ""})
	checkout := gittest.TempDir(t)
	gittest.Git(t, checkout, "clone", "--quiet", "--depth=1", "file://"+r.Root, ".")
	wantInputError(t, p.takeSourceFrom(t, checkout), "lacks the base commit", "git fetch --depth=1 origin "+first.Base)
	gittest.Git(t, checkout, "fetch", "--quiet", "--depth=1", "origin", first.Base)
	before := gittest.Read(t, checkout+"/.git")
	check(t, p.takeSourceFrom(t, checkout))
	wantChanges(t, p.wantSameAfterImport(t, second), "modified b")
	equal(t, "the checkout", gittest.Read(t, checkout+"/.git"), before)

	gittest.Git(t, r.Root, "config", "uploadpack.allowFilter", "true")
	partial := gittest.TempDir(t)
	gittest.Git(t, partial, "clone", "--quiet", "--filter=blob:none", "--no-checkout", "file://"+r.Root, ".")
	wantInputError(t, p.takeSourceFrom(t, partial), "partial clone", "git archive")
	gittest.Git(t, partial, "archive", first.Base)
	check(t, p.takeSourceFrom(t, partial))
}

func TestLFSFilesArrive(t *testing.T) {
	r := lfsRepo(t, gittest.Files{"a.bin": "large a", "b.bin": "large b"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a.bin": "LARGE A", "c.bin": "large c"})
	p := exportLane(t, w, "")
	p.wantSameAfterImport(t, w)
	check(t, p.takeSourceFrom(t, r.Root))
	p.wantSameAfterImport(t, w)

	_, err := receive(t, p.Delivery, strings.Replace(p.source.String()+p.change.String(), "large c", "forgery", 1))
	wantInputError(t, err, "does not match its id")
	check(t, os.RemoveAll(filepath.Join(r.CommonDir, "lfs")))
	wantInputError(t, p.takeSourceFrom(t, r.Root), "git lfs fetch")
}

// An objectForger writes a stream of objects that git would refuse to make.
type objectForger struct{ strings.Builder }

func (f *objectForger) add(kind, content string) string {
	oid := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)))
	fmt.Fprintf(f, "%s %s %d\n%s\n", oid, kind, len(content), content)
	return oid
}

// tree adds a tree object. entries alternates between "MODE NAME" and an object
// id.
func (f *objectForger) tree(entries ...string) string {
	var content string
	for i := 0; i < len(entries); i += 2 {
		id, _ := hex.DecodeString(entries[i+1])
		content += entries[i] + "\x00" + string(id)
	}
	return f.add("tree", content)
}

// bomb adds a tree that holds a file under 2^levels paths.
func (f *objectForger) bomb(levels int, id string) string {
	mode := "100644"
	for range levels {
		mode, id = "40000", f.tree(mode+" a", id, mode+" b", id)
	}
	return id
}

func (f *objectForger) delivery(tree string) transfer.Delivery {
	base := f.add("commit", "tree "+f.tree()+"\nauthor a <a@example.test> 0 +0000\ncommitter a <a@example.test> 0 +0000\n\nbase\n")
	return transfer.Delivery{Origin: base, Base: base, Tree: tree}
}

func TestForgedObjectsAreRefused(t *testing.T) {
	for words, tree := range map[string]func(f *objectForger, blob string) string{
		"":             func(f *objectForger, blob string) string { return f.tree("040000 old", f.tree("100664 a", blob)) },
		"hasDotgit":    func(f *objectForger, blob string) string { return f.tree("40000 .Git", f.tree("100644 config", blob)) },
		"hasDotdot":    func(f *objectForger, blob string) string { return f.tree("40000 ..", f.tree("100644 escaped", blob)) },
		"fullPathname": func(f *objectForger, blob string) string { return f.tree("100644 /tmp/escaped", blob) },
		"duplicateEntries": func(f *objectForger, blob string) string {
			return f.tree("120000 a", blob, "40000 a", f.tree("100644 b", blob))
		},
		"did not receive": func(f *objectForger, _ string) string { return f.tree("100644 a", strings.Repeat("1", 40)) },
		"lacks the tree":  func(_ *objectForger, blob string) string { return blob },
		"does not begin":  func(f *objectForger, _ string) string { f.WriteString("../../x lfs 1\nx\n"); return f.tree() },
		"levels":          func(f *objectForger, blob string) string { return f.bomb(101, blob) },
		"is too large": func(f *objectForger, _ string) string {
			return f.bomb(40, f.add("blob", strings.Repeat("x", 1<<20)))
		},
	} {
		f := new(objectForger)
		d := f.delivery(tree(f, f.add("blob", "content")))
		if _, err := receive(t, d, f.String()); words == "" {
			check(t, err)
		} else {
			wantInputError(t, err, words)
		}
	}
}

func TestATreeThatNoLaneCouldLeaveIsNotAdopted(t *testing.T) {
	f := new(objectForger)
	blob := f.add("blob", "ref: refs/heads/main\n")
	d := f.delivery(f.tree("40000 cache", f.tree("100644 .gitignore", f.add("blob", "*\n"), "100644 unjudged", blob)))
	r, err := receive(t, d, f.String())
	check(t, err)
	ev, _, err := newLane(t, r, nil).BringTo(t.Context(), d.Tree)
	check(t, err)
	equal(t, "adopted", ev.Tree == d.Tree, false)
}
