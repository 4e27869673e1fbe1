package detach

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

// TestMain makes the test binary its own helper.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "helper" {
		m.Run()
		return
	}
	err := Serve(func(ready func(string)) error {
		input, _ := io.ReadAll(os.Stdin)
		switch os.Args[2] {
		case "refuse":
			return fault.Input("100%% bad\ninput").Hint("try 100%% less")
		case "break":
			return errors.New("broken")
		case "die":
			os.Exit(3)
		}
		ready("got " + string(input))
		return nil
	})
	if err != nil {
		os.Exit(1)
	}
}

func TestTheAnswerOrTheErrorReachesTheCommand(t *testing.T) {
	for way, want := range map[string]struct {
		answer, err, hint string
		input             bool
	}{
		"answer": {answer: "got a\nb"},
		"refuse": {err: "100% bad\ninput", hint: "try 100% less", input: true},
		"break":  {err: "broken"},
		"die":    {err: "its process ended without an answer"},
	} {
		answer, err := Start(t.Context(), []string{"helper", way}, []byte("a\nb"), nil)
		var text string
		if err != nil {
			text = err.Error()
		}
		if answer != want.answer || text != want.err || fault.HintOf(err) != want.hint || fault.IsInput(err) != want.input {
			t.Errorf("%s: got %q, %v (%s)", way, answer, err, fault.HintOf(err))
		}
	}
}

func TestOnlyOneHelperHasTheClaim(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := Claim(t.Context(), path, nil)
	if first == nil || err != nil {
		t.Fatal(err)
	}
	if second, err := Claim(t.Context(), path, func() bool { return true }); second != nil || err != nil {
		t.Fatalf("a second helper had the claim too: %v", err)
	}
	// The first ends without ever having been ready.
	third, err := Claim(t.Context(), path, func() bool { first(); return false })
	if third == nil || err != nil {
		t.Fatalf("nobody took over: %v", err)
	}
	third()
}
