package dirty

import (
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

// The tests of what becomes of the changes need a lane, and are in package dirty.

func TestTooManyFilesAreRefused(t *testing.T) {
	many := &Changes{}
	for i := range maxFiles + 1 {
		many.paths = append(many.paths, statusPath{name: fmt.Sprint("node_modules/", i), mode: "100644"})
	}
	if err := many.checkLimits(); !fault.IsInput(err) || !strings.Contains(err.Error(), "10001 in node_modules/") {
		t.Fatalf("got %v, want a refusal that names the directory", err)
	}
}
