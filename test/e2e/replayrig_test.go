package e2e

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/replay/bundle"
)

// elsewhere returns another machine with the same engine: no repository, state or settings.
func (w *world) elsewhere() *world {
	dir := w.t.TempDir()
	other := &world{t: w.t, dir: dir, repo: filepath.Join(dir, "here"), env: append(environment(dir), "TMPDIR="+filepath.Join(dir, "tmp"))}
	w.noError(os.Mkdir(other.repo, 0o755), os.Mkdir(filepath.Join(dir, "tmp"), 0o755))
	w.t.Cleanup(other.removeLanes)
	return other
}

// bundle writes a lane to a new file, and returns its path.
func (w *world) bundle(id string, flags ...string) string {
	w.t.Helper()
	file := filepath.Join(w.t.TempDir(), id+".lane.tar.gz")
	w.ok(append([]string{"bundle", id, "-o", file}, flags...)...)
	return file
}

func (w *world) unpack(file string) (bundle.Dir, *bundle.Record) {
	w.t.Helper()
	parts := bundle.Dir(w.t.TempDir())
	record, err := parts.Open(w.t.Context(), file)
	w.noError(err)
	return parts, record
}

// inBundle returns all that a bundle holds, decompressed.
func (w *world) inBundle(file string) string {
	w.t.Helper()
	parts, _ := w.unpack(file)
	names, err := filepath.Glob(filepath.Join(string(parts), "*"))
	w.noError(err)
	var all strings.Builder
	for _, name := range names {
		all.WriteString(w.read(name))
	}
	return all.String()
}

// forge returns a bundle with another record, and the right checksums.
func (w *world) forge(file string, edit func(*bundle.Record)) string {
	w.t.Helper()
	parts, record := w.unpack(file)
	edit(record)
	w.noError(os.Remove(parts.Path(bundle.RecordPart)), parts.PutJSON(bundle.RecordPart, record))
	out := bundle.Dir(w.t.TempDir())
	w.noError(out.Put("forged", func(to io.Writer) error {
		_, err := parts.Pack(w.t.Context(), to)
		return err
	}))
	return out.Path("forged")
}

type replayed struct {
	replay.Result
	result
}

// replay fails the test unless the replay comes to a verdict, and exits with code.
func (w *world) replay(code int, file string, flags ...string) replayed {
	w.t.Helper()
	res := w.laneward(slices.Concat([]string{"replay", file, "--json", "--offline"}, flags)...)
	if res.code != code {
		w.t.Fatalf("want exit code %d\n%s", code, res)
	}
	w.noTemporaries()
	return replayed{decode[replay.Result](w, res.stdout), res}
}

func (w *world) temporaries() []string {
	dirs, err := filepath.Glob(filepath.Join(w.dir, "tmp", "laneward-replay-*"))
	w.noError(err)
	return dirs
}

// noTemporaries fails the test if a replay has left its state, or one of those that it had earlier.
func (w *world) noTemporaries(earlier ...string) {
	w.t.Helper()
	for _, dir := range append(w.temporaries(), earlier...) {
		if exists(dir) || exists(home.At(dir).Data) {
			w.t.Errorf("%s is left", dir)
		}
	}
}

func (r replayed) drift() (all string) {
	for _, d := range r.Drift {
		all += d.What + ": " + d.Detail + "\n"
	}
	return all
}
