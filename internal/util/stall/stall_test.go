package stall

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestExcusedTimeDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		excused := func() bool { return time.Since(began) <= time.Minute }
		if !Sleep(t.Context(), 10*time.Second, excused) || time.Since(began) != 70*time.Second {
			t.Errorf("it slept for %s", time.Since(began))
		}
	})
}

func TestAStuckWriteIsAbandonedOnlyAfterItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, pipe := io.Pipe()
		defer reader.Close()
		ctx, cancel := context.WithCancel(t.Context())
		w := Writer(ctx, pipe)

		time.AfterFunc(time.Hour, func() { _, _ = reader.Read(make([]byte, 4)) })
		if n, err := io.WriteString(w, "slow"); n != 4 || err != nil {
			t.Errorf("to a slow reader: %d, %v", n, err)
		}
		time.AfterFunc(time.Hour, cancel)
		for range 2 {
			if _, err := io.WriteString(w, "stuck"); !errors.Is(err, context.Canceled) {
				t.Errorf("to a reader that never reads: %v", err)
			}
		}
	})
}

func TestAProcessIsNamedWithoutItsFlags(t *testing.T) {
	cmd := exec.Command("sh", "-c", "echo ready; read TOKEN")
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()
	if _, err := out.Read(make([]byte, 8)); err != nil {
		t.Fatal(err)
	}
	if name := Process(cmd.Process.Pid).String(); !strings.HasSuffix(name, " (sh)") {
		t.Error(name)
	}
}
