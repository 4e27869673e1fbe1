package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAKillCountsAgainstOneCommand(t *testing.T) {
	s := &Sandbox{memoryCgroup: t.TempDir()}
	events := filepath.Join(s.memoryCgroup, "memory.events")
	for i, c := range []struct {
		kills int
		want  bool
	}{{0, false}, {2, true}, {2, false}, {3, true}} {
		if err := os.WriteFile(events, fmt.Appendf(nil, "max 90\noom %d\noom_kill %d\noom_group_kill 0\n", i+7, c.kills), 0o644); err != nil {
			t.Fatal(err)
		}
		s.recordOOMKills()
		if s.OutOfMemory() != c.want {
			t.Errorf("command %d, after %d kills in all: got %t", i, c.kills, !c.want)
		}
	}
}
