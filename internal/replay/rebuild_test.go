package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
)

func TestABundleCannotRaiseTheBudgetOfARerun(t *testing.T) {
	dirs := home.At(t.TempDir())
	if err := os.MkdirAll(filepath.Dir(dirs.ConfigFile()), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ flag, setting, recorded, want int64 }{
		{0, 0, 0, 0}, {0, 0, 50, 50}, {0, 20, 0, 20}, {0, 20, 50, 20}, {0, 80, 50, 50}, {99, 20, 50, 99},
	} {
		if err := os.WriteFile(dirs.ConfigFile(), fmt.Appendf(nil, `{"limits": {"tokens": %d}}`, c.setting), 0o600); err != nil {
			t.Fatal(err)
		}
		rp := replayer{
			options: Options{Dirs: dirs, Spec: lane.Spec{Budget: c.flag}},
			record:  &bundle.Record{Agent: "claude", Budget: lane.Budget{Tokens: c.recorded}},
		}
		if got, err := rp.rerunBudget(); got != c.want || err != nil {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}
