package plan

import (
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/guest/layout"
)

func TestSetVariables(t *testing.T) {
	env := []string{"PATH=" + layout.Bin + ":/usr/bin", "PGUSER=lane", "MODE=mine"}
	set := []string{"PATH=/workspace/bin:$PATH:/opt/x", "PGUSER=app", "MODE=theirs", "TEXT=$PATH $(id)"}
	got := withSetVariables(env, set, []string{"MODE"})
	want := []string{"MODE=mine", "PATH=" + layout.Bin + ":/workspace/bin:/usr/bin:/opt/x", "PGUSER=app", "TEXT=$PATH $(id)"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestSetOptionsOfJavaKeepItsHome(t *testing.T) {
	got := withSetVariables(nil, []string{"JAVA_TOOL_OPTIONS=-Xmx1g"}, nil)
	if want := []string{"JAVA_TOOL_OPTIONS=-Duser.home=" + layout.Home + " -Xmx1g"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
