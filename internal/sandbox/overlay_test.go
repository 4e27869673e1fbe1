package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestOverlayPathsCannotAddOptions(t *testing.T) {
	for dir, refused := range map[string]bool{"/a näme=x": false, "/a,upperdir=/b": true, "/a:/b": true, `/a\b`: true} {
		spec := Spec{Dir: dir + "/sandbox", Home: dir + "/home"}
		if err := spec.checkOverlays(); err != nil {
			t.Errorf("%s, with no layer: %v", dir, err)
		}
		spec.HomeLayers = []string{dir + "/snapshot"}
		if err := spec.checkOverlays(); (err != nil) != refused {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

// The kernel would cut the options short without a word, and mount some of the layers.
func TestTooManyLayersAreRefused(t *testing.T) {
	spec := Spec{Dir: "/" + strings.Repeat("x", 200), Home: "/home", HomeLayers: slices.Repeat([]string{"/layer"}, 20)}
	if err := spec.checkOverlays(); err == nil || !strings.Contains(err.Error(), "20 layers") {
		t.Errorf("got %v", err)
	}
}
