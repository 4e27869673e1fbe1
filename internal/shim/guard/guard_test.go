package guard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/laneward/laneward/internal/guest/control"
)

func TestAFloodOfReadsHidesNoMutation(t *testing.T) {
	defer goleak.VerifyNone(t)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	g := Watch(l, &log)
	report := func(argv ...string) {
		conn, err := net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if _, err := conn.Write(control.Pack(argv)); err != nil || conn.CloseWrite() != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(conn); err != nil {
			t.Fatal(err)
		}
	}
	for i := range maxDistinct {
		report("-c", "core.hooksPath=/dev/null", "show", fmt.Sprint(i))
	}
	for i := range maxLines + 50 {
		report("config", "--get", fmt.Sprint("a.b", i))
	}
	report("commit", "-m", "two\nlines")

	refusals, err := g.Close()
	if err != nil || len(refusals) != 2*maxDistinct+1 || refusals[2*maxDistinct].ReadIntent || !refusals[0].ReadIntent {
		t.Fatalf("got %v, %v", refusals, err)
	}
	lines := slices.Collect(bytes.Lines(log.Bytes()))
	var last struct {
		Timestamp  time.Time
		Argv       []string
		ReadIntent *bool `json:"read_intent"`
	}
	if err := json.Unmarshal(lines[len(lines)-1], &last); err != nil {
		t.Fatal(err)
	}
	if len(lines) != maxDistinct+maxLines+1 || last.Timestamp.IsZero() || last.Argv[2] != "two\nlines" || *last.ReadIntent {
		t.Errorf("%d lines, ending in %s", len(lines), lines[len(lines)-1])
	}
}
