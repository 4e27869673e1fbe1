package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func TestCloseLeavesEverythingInOneFileThoughTheWatcherIsReading(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	hasConnection := make(chan struct{})
	announce := sync.OnceFunc(func() { close(hasConnection) })
	s.watcher.policyVersion = func(ctx context.Context) (int64, error) {
		connection, err := s.db.Conn(ctx)
		if err != nil {
			return 0, err
		}
		announce()
		time.Sleep(50 * time.Millisecond) // a slow read
		return 0, connection.Close()
	}
	_, stop := s.WatchPolicy()
	<-hasConnection
	stop()
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(s.path + "-wal"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the write-ahead log is left: %v", err)
	}
}
