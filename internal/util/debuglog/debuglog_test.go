package debuglog

import (
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// captureLog collects what the log package prints, and restores both defaults after the test.
func captureLog(t *testing.T) *strings.Builder {
	logger, writer, flags := slog.Default(), log.Writer(), log.Flags()
	t.Cleanup(func() {
		slog.SetDefault(logger)
		log.SetOutput(writer)
		log.SetFlags(flags)
	})
	printed := new(strings.Builder)
	log.SetOutput(printed)
	log.SetFlags(log.Lmsgprefix)
	return printed
}

// asLibrary logs from outside this module: the caller that slog records is in package reflect.
func asLibrary(logFunc func(string, ...any), message string) {
	reflect.ValueOf(logFunc).Call([]reflect.Value{reflect.ValueOf(message)})
}

func TestWanted(t *testing.T) {
	for value, want := range map[string]bool{"1": true, "true": true, "1\r": true, "": false, "0": false, "false": false} {
		t.Setenv(Variable, value)
		if Wanted() != want {
			t.Errorf("%q: got %v", value, !want)
		}
	}
}

func TestOnlyLanewardsOwnRecordsAreLogged(t *testing.T) {
	printed := captureLog(t)
	path := filepath.Join(t.TempDir(), "state", "debug.log")
	if err := Start(path); err != nil {
		t.Fatal(err)
	}
	slog.With("lane", "a").WithGroup("step").Debug("ours", "ok", true)
	asLibrary(slog.Debug, "library debug")
	asLibrary(slog.Warn, "library warning")
	log.Print("library print")

	want := fmt.Sprintf("msg=ours pid=%d lane=a step.ok=true\n", os.Getpid())
	if got := read(t, path); !strings.HasSuffix(got, want) || strings.Contains(got, "library") {
		t.Errorf("the log holds %q", got)
	}
	if got := printed.String(); got != "WARN library warning\nlibrary print\n" || log.Flags() != log.Lmsgprefix {
		t.Errorf("the log package printed %q, with flags %d", got, log.Flags())
	}
}

func TestAnExistingLogIsKeptAndMadePrivate(t *testing.T) {
	captureLog(t)
	path := filepath.Join(t.TempDir(), "debug.log")
	if err := os.WriteFile(path, []byte("earlier\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := Start(path); err != nil {
		t.Fatal(err)
	}
	slog.Debug("later")
	if got := read(t, path); !strings.HasPrefix(got, "earlier\n") || !strings.Contains(got, "msg=later") {
		t.Errorf("the log holds %q", got)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestALogThatCannotBeOpenedChangesNothing(t *testing.T) {
	captureLog(t)
	for kind, create := range map[string]func(path string) error{
		"directory": func(path string) error { return os.Mkdir(path, 0o700) },
		"link":      func(path string) error { return os.Symlink("elsewhere", path) },
		"FIFO":      func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		path := filepath.Join(t.TempDir(), "debug.log")
		if err := create(path); err != nil {
			t.Fatal(err)
		}
		before := slog.Default()
		if err := Start(path); err == nil || slog.Default() != before {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestWritersShareABoundedLog(t *testing.T) {
	const limit, writers, line = 1000, 4, "a line of the log\n"
	path := filepath.Join(t.TempDir(), "debug.log")
	var group sync.WaitGroup
	for range writers {
		file, err := createFile(path, limit)
		if err != nil {
			t.Fatal(err)
		}
		group.Go(func() {
			for range 300 {
				fmt.Fprint(file, line)
			}
		})
	}
	group.Wait()
	current, previous := read(t, path), read(t, path+".1")
	if len(previous) < limit || max(len(current), len(previous)) > limit+writers*len(line) {
		t.Errorf("the log has %d bytes, and the one before %d", len(current), len(previous))
	}
	if rest := strings.ReplaceAll(previous+current, line, ""); rest != "" {
		t.Errorf("lines were mixed: %q", rest)
	}
}
