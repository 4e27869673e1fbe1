package logs_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, paths logs.Paths) *logs.Files {
	t.Helper()
	opened, err := paths.Open()
	must(t, err)
	t.Cleanup(opened.Close)
	return opened
}

func read(t *testing.T, path string, from, to int64) string {
	t.Helper()
	text, err := logs.Read(path, from, to)
	must(t, err)
	return string(text)
}

func TestOutputIsThatOfTheLatestAttemptAndARestartedAttemptAppends(t *testing.T) {
	paths := logs.Of(&lane.Lane{ID: "a", LogDir: filepath.Join(t.TempDir(), "logs")})
	for i, attempt := range []int{1, 2, 2} {
		opened := open(t, paths)
		must(t, opened.BeginAttempt(attempt))
		fmt.Fprintln(opened.Section("agent", []string{"make", "test"}), "output", i)
	}

	headings := regexp.MustCompile(`--- \S+ agent: make test\n`)
	for path, want := range map[string]string{
		paths.Attempt(1): "#output 0\n",
		paths.Attempt(2): "#output 1\n#output 2\n",
		paths.Output():   "#output 1\n#output 2\n",
	} {
		if got := headings.ReplaceAllString(read(t, path, 0, math.MaxInt64), "#"); got != want {
			t.Errorf("%s holds %q", path, got)
		}
	}
}

func TestSizesMarkAStretchOfALog(t *testing.T) {
	paths := logs.Paths{Dir: t.TempDir(), Lane: "a"}
	if got := read(t, paths.Net(), 0, 10); got != "" {
		t.Errorf("a missing log holds %q", got)
	}
	opened := open(t, paths)
	fmt.Fprint(opened.Net, "before ")
	from := opened.Sizes()
	fmt.Fprint(opened.Net, "during")
	to := opened.Sizes()
	fmt.Fprint(opened.Net, " after")

	if got := read(t, paths.Net(), from.Net, to.Net); got != "during" || to.Guard != 0 || to.Output != 0 {
		t.Errorf("got %q, up to %+v", got, to)
	}
}

func TestRemoveTakesAllOfOneLanesLogsAndNoOthers(t *testing.T) {
	dir := t.TempDir()
	open(t, logs.Paths{Dir: dir, Lane: "a.1"})
	paths := logs.Paths{Dir: dir, Lane: "a"}
	opened := open(t, paths)
	must(t, opened.BeginAttempt(2))
	must(t, opened.BeginAttempt(3)) // a crash kept this one off the record

	must(t, paths.Remove(2))
	if left, _ := fs.Glob(os.DirFS(dir), "*"); !slices.Equal(left, []string{"a.1.git-guard.jsonl", "a.1.log", "a.1.net.jsonl"}) {
		t.Errorf("left: %q", left)
	}
}

func TestCappedDropsWhatIsPastItsLimitAndSaysSoOnce(t *testing.T) {
	var kept strings.Builder
	capped := logs.NewCapped(&kept, 5)
	for _, part := range []string{"abc", "defg", "hij"} {
		if n, err := io.WriteString(capped, part); n != len(part) || err != nil {
			t.Errorf("writing %q gave %d, %v", part, n, err)
		}
	}
	if want := "abcde\n--- the rest of this output is past the limit, and was not kept\n"; kept.String() != want {
		t.Errorf("it kept %q", kept.String())
	}
}

func TestCappedReportsAFailureOnlyAfterwards(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	capped := logs.NewCapped(writer, 100)
	if _, err := io.WriteString(capped, "lost"); err != nil || !errors.Is(capped.Err(), io.ErrClosedPipe) {
		t.Errorf("the write gave %v, and Err %v", err, capped.Err())
	}
}

func TestTailKeepsTheLast15LinesAnd4KiBAsPlainText(t *testing.T) {
	var tail logs.Tail
	var lines []string
	for i := range 20 {
		fmt.Fprintf(&tail, "\x1b[31mline %d\x1b[0m\n", i)
		lines = append(lines, fmt.Sprint("line ", i))
	}
	if got := tail.String(); got != strings.Join(lines[5:], "\n") {
		t.Errorf("got %q", got)
	}

	fmt.Fprint(&tail, strings.Repeat("x", 10_000)+"end")
	if got := tail.String(); len(got) != 4096 || !strings.HasSuffix(got, "xend") {
		t.Errorf("got %d bytes", len(got))
	}
}
