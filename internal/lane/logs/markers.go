package logs

import (
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A causeKind says how surely a line shows why a command failed. A greater one is surer:
// tests that pass can print errors of any other kind.
type causeKind int

const (
	noCause causeKind = iota
	anyError
	buildError
	failedTest
)

// A marker recognises the line with which a tool reports a cause.
type marker struct {
	kind causeKind
	// before and after count the lines around it that belong to the report.
	before, after int
	pattern       *lazyregexp.Regexp
}

// startsWith returns a pattern that matches any of the patterns at the start of a line.
func startsWith(patterns ...string) *lazyregexp.Regexp {
	return lazyregexp.New(`^(?:` + strings.Join(patterns, "|") + `)`)
}

// The first marker that matches a line counts.
var markers = []marker{
	{failedTest, 4, 6, startsWith(`--- FAIL: `)}, // Go, which with -v prints the messages first
	{failedTest, 0, 6, startsWith(
		`panic: `, `WARNING: DATA RACE`, // Go
		`thread '.*panicked at`,   // Rust
		`(FAIL|ERROR): \w+ \(\w`,  // unittest
		`\S+:\d+:\w+:FAIL`,        // Unity
		`\S+:\d+: Failure$`,       // GoogleTest
		`\d+/\d+ Test +#.*\*\*\*`, // CTest
		`(FAILED|FAIL): \S`,       // Automake and the like
	)},
	{failedTest, 0, 10, startsWith(
		`● `,              // Jest
		`FAIL .*( > |\[)`, // Vitest
		`\d+ failing$`,    // Mocha
		`not ok \d[^#]*$`, // TAP, without a TODO
		`✖ \D`,            // Node
		`Failures:$`,      // RSpec
	)},
	{failedTest, 8, 0, startsWith(`\(fail\) `)},                                    // Bun
	{failedTest, 1, 1, startsWith(`E {3}`)},                                        // pytest
	{failedTest, 0, 3, startsWith(`.*<<< (FAILURE|ERROR)!$`, `\S.* > .* FAILED$`)}, // Maven, Gradle

	{buildError, 0, 3, startsWith(
		`\S+:\d+(:\d+)?: (fatal )?error\b`,  // C, Java, mypy
		`\S+\.(java|kt):\[\d+,\d+\]`, `e: `, // Maven's compiler, Kotlin
		`\S+( -|:) error TS\d+`,
	)},
	{buildError, 1, 1, startsWith(
		`\S+\.(go|py):\d+:\d+: `, // Go, Python's linters
		`\d+:\d+ +error `,        // ESLint
		`.*(undefined reference to|ld: cannot find|: (command )?not found$)`,
		`g?make(\[\d+\])?: (\S+: No such file|\*\*\* No )`,
		`Package .* (was not found|not found)`, // pkg-config
	)},
	{buildError, 0, 6, startsWith(
		`error\[E\d+\]`, `error: linker `, `--- stderr$`, // Cargo
		`CMake Error`, `\* What went wrong:`, // CMake, Gradle
		`gyp ERR! stack Error`, `gyp: `, `code E[A-Z0-9_]+$`, `ERR_PNPM_`, // node-gyp, npm, pnpm
		`ERROR: (Could not find a version|Cannot install|Package .* requires)`, // pip
	)},

	{anyError, 1, 5, startsWith(
		`(?i:(.*\W)?(error|fatal|failed|failure)\b)`, `(\S*\s)?[\w.]*(Error|Exception)\b`, `Traceback `, `go: \S+@`,
		`.*(No such file or directory|Permission denied|Connection refused|Segmentation fault)`,
	)},
}

// relayPrefix matches what a tool puts before each line of a command that it ran, or of its own log.
var relayPrefix = startsWith(`npm (error|ERR!)( |$)`, `\[(ERROR|INFO)\]( |$)`, `\S+ (test|build|lint|(pre|post)?install): `, `➤ YN\d+: (│ )?`)

// progressLine matches a line that says that something began, or went well.
var progressLine = startsWith(
	`=== (RUN|PAUSE|CONT|NAME)`, `--- (PASS|SKIP)`, `ok\s`, `\? .*\[no test files\]`, `go: downloading `, `PASS\b`, `[✓✔√]`, `\(pass\) `,
	`# Subtest: `, `● Console$`, `test .* \.\.\. (ok|ignored)`, `\S+::.* (PASSED|SKIPPED)`, `\S+:\d+:\w+:PASS`, `\d+/\d+ Test +#.* Passed`,
	`(Compiling|Downloading|Downloaded|Collecting|Using cached|Requirement already satisfied)\b`, `\[ *\d+%\] `,
	`g?make(\[\d+\])?: (Entering|Leaving) `, `> Task \S+( UP-TO-DATE| NO-SOURCE| SKIPPED)?$`,
)

// trailerLine matches what a tool prints with any failure, whatever its cause.
var trailerLine = startsWith(
	// npm and node-gyp
	`npm (warn|WARN|notice)\b`, `A complete log of this run`, `\S*/_logs/\S+$`, `(code|errno) \d+$`, `command failed$`, `Lifecycle script `,
	`gyp (info|http|verb) `, `gyp ERR! (System|command|cwd|node -v|node-gyp -v|not ok|\$npm_|\w+ error|find )`,
	`gyp ERR! stack +(at |Error: .* failed with exit code)`, `info Visit https://yarnpkg`,
	// pip
	`\[notice\] `, `note: This (error originates|is an issue with the package)`, `hint: See above`, `\[end of output\]`, `╰─> `,
	`error: (subprocess-exited-with-error|metadata-generation-failed)`, `× Encountered error`, `exit code: \d+`, `│ exit code: `,
	// Cargo
	`note: (run with|Some details are omitted)`, `For more information about`, `Some errors have detailed`, `warning: build failed, waiting`,
	`cargo:(rerun-if|rustc-)`, `stack backtrace:`, `\d+: (__rust|rust_begin|core::|std::|<)`,
	// Maven and Gradle
	`-> \[Help \d\]`, `\[Help \d\] `, `To see the full stack trace`, `Re-run Maven`, `After correcting the problems`, `mvn <args>`,
	`(Please refer to|See) .*(surefire-reports|dump files)`, `Total time: `, `Finished at: `,
	`\* Try:`, `> (Run with|Get more help)`, `\* Get more help`, `Deprecated Gradle features`, `You can use '--warning-mode`,
	// Stack frames that are not the project's
	`at .*(node:|node_modules/|/rustc/)`, `at (java\.|jdk\.|sun\.|org\.(junit|apache\.maven|gradle)\.)`,
	// Rules, and timings
	`[-=_─⎯]{3,}$`, `(# |ℹ )?duration_ms`, `(# |ℹ )(suites|cancelled|skipped|todo) \d`,
)

// markerOf returns the marker that matches a message, or nil.
func markerOf(message string) *marker {
	for i := range markers {
		if markers[i].pattern.MatchString(message) {
			return &markers[i]
		}
	}
	return nil
}
