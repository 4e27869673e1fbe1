package worktree

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestReadingFollowsLinksWithinTheTree(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, gittest.Files{
		".npmrc": "-> etc/npmrc", "etc": "-> conf", "conf/npmrc": "a", "conf/other": "b", "web": "-> apps/web", "apps/web/lock": "c", "apps/web/src": "d",
		"patches": "-> ./shared/../fixes", "fixes/one": "e", "fixes/two": "-> ../conf/other", "shared/x": "f",
		"out": "-> ../conf", "absolute": "-> /conf", "loop": "-> loop", "gone": "-> missing",
	}), nil)
	runLane(t, w, gittest.Files{"added": "-> conf/other"})
	all, err := w.Select(t.Context(), evidence(t, w).Tree, func(string) bool { return true })
	check(t, err)
	linked, err := all.ReadLinks(t.Context())
	check(t, err)
	for input, want := range map[string]string{
		".npmrc": ".npmrc conf/npmrc etc", "web/lock": "apps/web/lock web", "patches": "conf/other fixes/one fixes/two patches",
		"out": "out", "absolute": "absolute", "loop": "loop", "gone": "gone", "added": "added conf/other", "conf/npmrc": "conf/npmrc",
	} {
		read := linked.Reading(func(name string) bool { return name == input })
		equal(t, input, strings.Join(slices.Sorted(maps.Keys(read.files)), " "), want)
		equal(t, input+" leads to the missing file", read.IsLinkedTo("missing"), input == "gone")
	}
}
