package disk

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
)

func TestATallyCountsAFileWhereItsLastLinkGoes(t *testing.T) {
	const size = 1 << 20
	root := t.TempDir()
	for _, links := range [][]string{{"a/own"}, {"a/shared", "b/shared"}, {"a/kept", "../" + filepath.Base(t.TempDir()) + "/kept"}, {"loose"}} {
		for i, link := range links {
			path := filepath.Join(root, link)
			err := os.MkdirAll(filepath.Dir(path), 0o755)
			if err == nil && i == 0 {
				content := make([]byte, size)
				_, _ = rand.Read(content) // some file systems compress
				err = os.WriteFile(path, content, 0o644)
			} else if err == nil {
				err = os.Link(filepath.Join(root, links[0]), path)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	tally := NewTally(nil)
	for _, dir := range []string{"a", "b", "."} {
		if got, err := tally.Add(t.Context(), filepath.Join(root, dir)); err != nil || got/size != 1 {
			t.Errorf("%s: got %d, %v; want the size of one file", dir, got, err)
		}
	}
}
