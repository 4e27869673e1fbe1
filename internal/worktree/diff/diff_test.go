package diff

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// edited commits before and then edits, and returns the range between them with its files.
func edited(t *testing.T, before, edits gittest.Files) (Range, []File) {
	t.Helper()
	repo := gittest.Init(t, before)
	gittest.Commit(t, repo, edits)
	r := Range{Git: git.Isolated(filepath.Join(repo, ".git")), From: "HEAD^", To: "HEAD"}
	files, err := r.Files(t.Context())
	check(t, err)
	check(t, r.AddSizes(t.Context(), files))
	return r, files
}

func blobsOf(r Range, file File) Blobs {
	return Blobs{Git: r.Git, Old: file.Old.Blob, New: file.New.Blob}
}

func numbered(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, "line", i+1)
	}
	return text.String()
}

func TestFilesHaveTrueNamesAndCounts(t *testing.T) {
	_, files := edited(t,
		gittest.Files{"old\tname": numbered(20), "bin": "\x00\x01", "gone": "1\n2\n", "link": "text\n"},
		gittest.Files{"old\tname": gittest.Gone, "né": numbered(21), "bin": "\x00\x01\x02", "gone": gittest.Gone, "link": "-> bin", ":odd": "x\n"})
	var got []string
	for _, f := range files {
		got = append(got, fmt.Sprintf("%s %q %q +%d -%d %t %d", f.Status, f.OldPath, f.Path, f.Added, f.Deleted, f.Binary, f.New.Size))
	}
	want := []string{
		`added "" ":odd" +1 -0 false 2`, `modified "" "bin" +0 -0 true 3`, `deleted "" "gone" +0 -2 false 0`,
		`modified "" "link" +1 -1 false 3`, `renamed "old\tname" "né" +1 -0 false 159`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
	if totals := Sum(files); totals != (Totals{Renamed: 1, Added: 3, Deleted: 3}) {
		t.Errorf("got %+v", totals)
	}
}

func TestLinesKeepWhatTheFileHolds(t *testing.T) {
	long := strings.Repeat("x", 3*maxLineBytes)
	r, files := edited(t, gittest.Files{"a": "same\n\n-- a/x\nend"}, gittest.Files{"a": "same\n\n@@ -9 +9 @@\r\ncaf\xe9\n" + long + "\nend\n"})
	page, err := blobsOf(r, files[0]).Lines(t.Context(), 0)
	check(t, err)
	want := []Line{
		{Old: 1, New: 1, Text: "same"}, {Old: 2, New: 2}, {Old: 3, Text: "-- a/x"}, {Old: 4, Text: "end", NoNewline: true},
		{New: 3, Text: "@@ -9 +9 @@\r"}, {New: 4, Text: `caf\xe9`},
		{New: 5, Text: long[:maxLineBytes-1], Cut: 2*maxLineBytes + 1}, {New: 6, Text: "end"},
	}
	if !slices.Equal(page.Lines, want) || page.Next != 0 {
		t.Errorf("got %.40v", page)
	}
}

func TestLinesComeWholeOrInPages(t *testing.T) {
	r, files := edited(t,
		gittest.Files{"long": numbered(maxPageLines + 1), "short": numbered(100)},
		gittest.Files{"long": numbered(maxPageLines + 2), "short": numbered(101), "wholly-new": strings.Repeat("new\n", 2*maxPageLines+5)})
	for i, want := range [][]int{{4}, {101}, {maxPageLines, maxPageLines, 5}} {
		var sizes []int
		var last Line
		for skip := 0; skip > 0 || sizes == nil; {
			page, err := blobsOf(r, files[i]).Lines(t.Context(), skip)
			check(t, err)
			sizes, last, skip = append(sizes, len(page.Lines)), page.Lines[len(page.Lines)-1], page.Next
		}
		if wantLast := []int{maxPageLines + 2, 101, 2*maxPageLines + 5}[i]; !slices.Equal(sizes, want) || last.New != wantLast {
			t.Errorf("%s: pages of %v, ending in %+v", files[i].Path, sizes, last)
		}
	}
}

func TestFirstBytesOfABinaryFile(t *testing.T) {
	r, files := edited(t, gittest.Files{"a": "\x00old"}, gittest.Files{"a": strings.Repeat("\x00new", 100_000)})
	page, err := blobsOf(r, files[0]).FirstBytes(t.Context())
	check(t, err)
	if len(page.Lines) != 1+dumpSize/16 || !strings.HasSuffix(page.Lines[0].Text, "|.old|") || page.Lines[1].New != 1 {
		t.Errorf("got %+v", page.Lines)
	}
}

func TestLinesReadOnlyBlobsByID(t *testing.T) {
	r, _ := edited(t, gittest.Files{"a": "1\n"}, gittest.Files{"a": "2\n"})
	tree, err := r.Git.Lookup(t.Context(), "HEAD^{tree}")
	check(t, err)
	for _, id := range []string{tree, "HEAD:a", "--stat", strings.Repeat("1", 40)} {
		if _, err := (Blobs{Git: r.Git, New: id}).Lines(t.Context(), 0); !fault.IsInput(err) {
			t.Errorf("%s: got %v", id, err)
		}
	}
}
