package objstream

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
)

func FuzzObjects(f *testing.F) {
	seed := strings.Repeat("1", 40) + " blob 7\ncontent\n" +
		strings.Repeat("2", 40) + " tree 29\n100644 a\x00" + strings.Repeat("\x11", 20) + "\n" +
		strings.Repeat("3", 40) + " commit 46\ntree " + strings.Repeat("2", 40) + "\n\n"
	f.Add(seed)
	f.Add(seed[:60])
	f.Fuzz(func(t *testing.T, objects string) {
		var sizes int64
		err := Read(strings.NewReader(objects), func(o Object) error {
			if !git.IsOID(o.OID) {
				t.Fatalf("%q is not an id", o.OID)
			}
			sizes += o.Size
			return nil
		})
		if err == nil && sizes > int64(len(objects)) || err != nil && !fault.IsInput(err) {
			t.Fatalf("read %d bytes of %d: %v", sizes, len(objects), err)
		}
	})
}
