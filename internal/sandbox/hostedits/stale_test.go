package hostedits

import (
	"os"
	"testing"
)

// Here a plain directory stands in for the overlay, and shows a file by a hard link to it.
func TestWhichNamesDiffer(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, `mkdir host seen layer outside
		touch host/same host/created host/replaced layer/installed seen/deleted outside/f
		touch -d 2001-01-01 seen/replaced
		ln host/same layer/installed seen
		ln -s ../outside seen/link`)
	s, err := openSides(Overlay{Dir: dir + "/host", Mounted: dir + "/seen", Layers: []string{dir + "/layer"}})
	must(t, err)
	defer s.close()
	for name, want := range map[string]bool{
		"same": false, "installed": false, "nowhere": false, "link/f": false, "../outside/f": false,
		"created": true, "replaced": true, "deleted": true,
	} {
		if got := s.differ(name); got != want {
			t.Errorf("differ(%q) is %v", name, got)
		}
	}

	for _, name := range []string{"replaced", "link", "link/f"} {
		s.protectIfDeleted(name)
		info, err := os.Stat(dir + "/seen/" + name)
		must(t, err)
		if info.Mode()&0o200 == 0 {
			t.Errorf("%s still has a name, and was made read-only", name)
		}
	}
}
