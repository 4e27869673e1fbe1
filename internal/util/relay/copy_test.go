package relay

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// There are more streams than splices, so both ways of copying are taken.
func TestLongStreamsArriveWhole(t *testing.T) {
	sent := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	var streams sync.WaitGroup
	for range 2 * cap(spliceSlots) {
		client, server, stop := newRelayedPair(t)
		defer stop()
		streams.Go(func() {
			_, _ = client.Write(sent) // the reader finds what is missing
			client.Close()
		})
		streams.Go(func() {
			if got, err := io.ReadAll(server); !bytes.Equal(got, sent) || err != nil {
				t.Errorf("got %d bytes that are not the %d sent: %v", len(got), len(sent), err)
			}
		})
	}
	streams.Wait()
}

func TestIdleConnectionsHoldNoPipes(t *testing.T) {
	pipes := func() (n int) {
		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		for _, fd := range descriptors {
			if target, _ := os.Readlink(fd); strings.HasPrefix(target, "pipe:") {
				n++
			}
		}
		return n
	}
	before := pipes()
	for range 50 {
		client, server, stop := newRelayedPair(t)
		defer stop()
		_, _ = client.Write([]byte{1})
		if _, err := server.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
	}
	if after := pipes(); after > before {
		t.Errorf("50 idle connections took %d ends of pipes", after-before)
	}
}
