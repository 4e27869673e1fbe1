package logs_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane/logs"
)

func causeOf(output string) string {
	var excerpt logs.Excerpt
	_, _ = io.WriteString(&excerpt, output)
	return excerpt.Cause()
}

// filler returns lines that say nothing of a failure.
func filler(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "some other line %d\n", i)
	}
	return text.String()
}

// In these reports, a line that starts with + must be quoted, and one that starts with ~ must not.
var reports = map[string]string{
	"node-gyp's compiler": `~npm error code 1
~npm error gyp info spawn make
+npm error ../a.cc:1:10: fatal error: pq.h: No such file or directory
+npm error     1 | #include <pq.h>
~npm error gyp ERR! stack Error: ` + "`make`" + ` failed with exit code: 2
~npm error gyp ERR! stack at ChildProcess.<anonymous> (/lib/build.js:219:23)
~npm error gyp ERR! not ok
~npm error A complete log of this run can be found in: /home/lane/.npm/_logs/debug-0.log`,
	"node-gyp's tools": `~npm ERR! gyp ERR! find Python checking if "python3" can be used
+npm ERR! gyp ERR! stack Error: Could not find any Python installation to use
~npm ERR! gyp ERR! node -v v20.1.0`,
	"npm":  "+npm error code EUSAGE\nnpm error\n+npm error Missing: left@1.0.0 from lock file",
	"pnpm": "+.../node_modules/addon install: /bin/sh: 1: pg_config: not found",
	"pip": `~  error: subprocess-exited-with-error
      Traceback (most recent call last):
~        File "hooks.py", line 3, in main
          return hook()
        File "meta.py", line 5, in run
          exec(code)
        File "setup.py", line 1, in <module>
          import wheels
+      ModuleNotFoundError: No module named 'wheels'
~  note: This error originates from a subprocess, and is likely not a problem with pip.`,
	"cargo":      "~   Compiling a v0.1.0\n+error[E0425]: cannot find value `x` in this scope\n+ --> src/lib.rs:1:9",
	"cargo test": "~test b ... ok\n+thread 'adds' panicked at src/lib.rs:1:19:\n+  left: 2\n~note: run with `RUST_BACKTRACE=1`",
	"go build":   "+# shop/cart\n+cart/sum.go:9:2: undefined: total",
	"go test -v": "=== RUN   TestA\n~    a_test.go:4: fine\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n+    a_test.go:9: got 2\n+--- FAIL: TestB (0.00s)",
	"make":       "+make[1]: cc: No such file or directory",
	"ld":         "+a.c:(.text+0x5): undefined reference to `pow'",
	"cmake":      "+CMake Error at CMakeLists.txt:4 (find_package):\n+  Could NOT find ZLIB",
	"javac":      "+[ERROR] /workspace/src/A.java:[3,9] cannot find symbol\n+  symbol: variable x\n~[ERROR] -> [Help 1]",
	"surefire": "+[ERROR] shop.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\n+org.opentest4j.AssertionFailedError: expected: <3> but was: <2>\n" +
		"~\tat org.junit.jupiter.api.Assertions.fail(Assertions.java:1)\n+\tat shop.CartTest.adds(CartTest.java:9)",
	"gradle": "+CartTest > adds() FAILED\n+    java.lang.AssertionError at CartTest.java:9\n~* Try:",
	"pytest": "+>       assert add(1, 1) == 3\n+E       assert 2 == 3",
	"jest":   "+  ● cart › adds\n\n+    Expected: 3\n+    Received: 2\n~      at run (node_modules/jest/run.js:1:1)",
	"vitest": "+ FAIL  src/a.test.ts > adds\n+AssertionError: expected 2 to be 3",
	"mocha":  "+  1 failing\n\n+  1) cart\n       adds:\n+     AssertionError: 2 == 3",
	"TAP":    "~not ok 1 - later # TODO\nok 2\n+not ok 3 - adds\n  ---\n+    2 !== 3",
	"tsc":    "+src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
}

func TestTheCauseIsQuotedFromTheMiddleOfTheOutput(t *testing.T) {
	for tool, report := range reports {
		output := "Error: a harmless one\n" + filler(40)
		for line := range strings.Lines(report + "\n") {
			output += strings.TrimLeft(line, "+~")
		}
		got := causeOf(output + filler(40) + "\x1b[31mthe last line\x1b[0m\n")
		for line := range strings.SplitSeq(report+"\n+...\n+the last line", "\n") {
			isMarked := strings.HasPrefix(line, "+") || strings.HasPrefix(line, "~")
			if isMarked && strings.Contains(got, line[1:]) != (line[0] == '+') {
				t.Errorf("%s: wrong about %q in:\n%s", tool, line, got)
			}
		}
	}
}

func TestAFailedTestOutranksErrorsThatOthersPrinted(t *testing.T) {
	got := causeOf(strings.Repeat("a.c:1:1: error: expected here\nok 1\n", 30) + "not ok 2 - adds\nok 3\n" + filler(30))
	if !strings.HasPrefix(got, "not ok 2 - adds\n...\n") {
		t.Error(got)
	}
}

func TestOutputWithNoCauseIsQuotedByItsEnd(t *testing.T) {
	if got := causeOf("one\n\nnpm warn two\n"); got != "one\n\nnpm warn two" {
		t.Errorf("a short output became %q", got)
	}
	if got := causeOf(filler(40)); !strings.HasPrefix(got, "some other line 25\n") || !strings.HasSuffix(got, "line 39") {
		t.Error(got)
	}
	if got := causeOf(strings.Repeat("ok 1\n", 40)); strings.Count(got, "ok 1") != 15 {
		t.Error(got)
	}
}

func TestAnExcerptOfHugeOutputIsSmall(t *testing.T) {
	var excerpt logs.Excerpt
	for i := range 500 {
		fmt.Fprintf(&excerpt, "a.c:%d:1: error: %s\n", i, strings.Repeat("é ", 3000))
	}
	got := excerpt.Cause()
	if len(got) > 8<<10 || !strings.HasPrefix(got, "a.c:0:1: error") || !strings.Contains(got, "a.c:499:1") {
		t.Errorf("got %d bytes: %.100s", len(got), got)
	}
}

func TestALongLineOfJSONIsCutBetweenValues(t *testing.T) {
	line := `{"error":"denied",` + strings.Repeat(`"a":"b",`, 33) + `"key":"secret-at-the-limit-of-the-line"}`
	for _, prefix := range []string{"", "Error: "} {
		if got := causeOf(filler(40) + prefix + line); !strings.Contains(got, "denied") || strings.Contains(got, "sec") {
			t.Error(got)
		}
	}
}

func BenchmarkCauseOfLargestOutput(b *testing.B) {
	output := filler(150_000)
	for b.Loop() {
		causeOf(output)
	}
}
