package toolchain

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestToolchainsAreOnlyThoseThatTheLaneHad(t *testing.T) {
	none := Host{Run: func(context.Context, ...string) (string, error) { return "", exec.ErrNotFound }}
	if entries, env, err := none.Replacing(t.Context(), []string{"/etc", "/opt/toolchains/gopher", "/opt/toolchains"}); len(entries)+len(env) > 0 || err != nil {
		t.Errorf("places of no language gave %q, %q, %v", entries, env, err)
	}
	_, _, err := none.Replacing(t.Context(), []string{"/opt/toolchains/node/bin/node"})
	if !fault.IsInput(err) || !strings.Contains(err.Error(), "no working node") {
		t.Errorf("a host without Node gave %v", err)
	}
}
