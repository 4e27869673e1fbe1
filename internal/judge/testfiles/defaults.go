package testfiles

import (
	"regexp"

	"github.com/laneward/laneward/internal/lane"
)

// tests are the usual names of tests and their data. Adding one is free.
var tests = anywhere(
	"test", "tests", "testdata", "test.*", "tests.*", "*.golden",
	"testutil", "testutils", "test-utils", "test_utils", "testhelper", "testhelpers",
	// Go
	"*_test.*",
	// JavaScript
	"*.test.*", "*.spec.*", "*-test.*", "*_spec.*", "test-*.*", "*.cy.*", "*.test-d.ts", "*.snap",
	"spec", "e2e", "cypress", "__tests__", "__snapshots__", "__fixtures__",
	// Python and Rust
	"test_*.*", "*_tests.*", "testing/**/*.py",
	// Java
	"*Test.java", "*Tests.java", "*IT.java", "*Test.kt", "*Tests.kt", "src/*Test/**", "src/it", "src/testFixtures",
)

// settings say what runs, and how. A new one counts unless it comes with a new directory.
var settings = anywhere(
	"Makefile", "makefile", "GNUmakefile", "*.mk", "justfile", "Justfile", "Taskfile.y*ml", "run*test*.*",
	// Go
	"go.work", ".golangci.*",
	// JavaScript
	"jest.config.*", "jest.setup.*", "vitest.*", "vite.config.*", "setupTests.*", ".mocharc*", "ava.config.*", ".taprc", "karma.conf.*",
	"playwright.config.*", "cypress.config.*", "jasmine.json", ".nycrc*", ".c8rc*", "eslint.config.*", ".eslintrc*", ".eslintignore",
	"tsconfig*.json", "babel.config.*", ".babelrc*", "biome.json*", ".npmrc", "bunfig.toml", "turbo.json", "pnpm-workspace.yaml",
	// Python
	"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "setup.cfg", "noxfile.py", ".coveragerc",
	"ruff.toml", ".ruff.toml", ".flake8", "mypy.ini",
	// Rust
	"clippy.toml",
	// Java
	"mvnw", "gradlew", "settings.gradle*", "gradle.properties", "testng*.xml",
)

// plugins are loaded by a test runner unasked, so a new one counts wherever it is.
var plugins = append(anywhere(
	"conftest.py", "sitecustomize.py", "usercustomize.py", "__mocks__", ".cargo/config*", ".config/nextest.toml",
	".mvn", "junit-platform.properties", "META-INF/services/org.junit.*", "META-INF/services/org.testng.*",
), "pytest.py", "pytest", "unittest.py", "unittest") // python -m finds these before the real ones

func anywhere(names ...string) (entries lane.Owned) {
	for _, name := range names {
		entries = append(entries, "**/"+name)
	}
	return entries
}

var javaScriptTakeover = regexp.MustCompile(`\.only\b|\bf(describe|it)\(|\bprocess\.exit\b`)

// takeovers match, by a file's extension, the ways in which one test file ends a run or narrows it to itself.
var takeovers = map[string]*regexp.Regexp{
	"go": regexp.MustCompile(`\bfunc\s+(TestMain|init)\s*\(|\.Exit\(`),
	"py": regexp.MustCompile(`\b_?exit\(|\bpytest_plugins\b|\bload_tests\b`),
	"js": javaScriptTakeover, "cjs": javaScriptTakeover, "mjs": javaScriptTakeover, "jsx": javaScriptTakeover,
	"ts": javaScriptTakeover, "cts": javaScriptTakeover, "mts": javaScriptTakeover, "tsx": javaScriptTakeover,
}
