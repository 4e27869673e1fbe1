package pod

import (
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// CheckUserNamespace refuses to run with the node's own ids, given the path of this process's uid_map.
// An old container runtime ignores a pod's request for a user namespace, and says nothing.
func CheckUserNamespace(uidMap string) error {
	text, err := os.ReadFile(uidMap)
	if err != nil {
		return err
	}
	if slices.Equal(strings.Fields(string(text)), []string{"0", "0", "4294967295"}) {
		return fault.Host("the node has given the pod no user namespace").Hint("use nodes with containerd 2 or CRI-O, by kubernetes.node_selector")
	}
	return nil
}
