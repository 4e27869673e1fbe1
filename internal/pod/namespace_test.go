package pod_test

import (
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/pod"
)

func TestPodNeedsAUserNamespace(t *testing.T) {
	uidMap := filepath.Join(t.TempDir(), "uid_map")
	for text, isRefused := range map[string]bool{"         0          0 4294967295\n": true, "         0  833617920      65536\n": false} {
		writeFile(t, uidMap, text)
		if err := pod.CheckUserNamespace(uidMap); (err != nil) != isRefused {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
