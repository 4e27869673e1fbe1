package testfiles

import (
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// testPatterns match the usual names of tests and their data. Adding such a file needs no approval.
var testPatterns = atAnyDepth(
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
	// C and C++
	"*_unittest.*", "*Test.c", "*Test.cc", "*Test.cpp", "*Tests.cpp", "unittests",
)

// configPatterns match the files that decide which tests run, and how. Adding one counts
// as an edit to tests, unless its directory is new too.
var configPatterns = atAnyDepth(
	"Makefile", "makefile", "GNUmakefile", "*.mk", "justfile", "Justfile", "Taskfile.y*ml", "run*test*.*",
	// Go
	"go.work", ".golangci.*",
	// JavaScript
	"jest.config.*", "jest.setup.*", "vitest.*", "vite.config.*", "setupTests.*", ".mocharc*", "ava.config.*", ".taprc", "karma.conf.*",
	"playwright.config.*", "cypress.config.*", "jasmine.json", ".nycrc*", ".c8rc*", "eslint.config.*", ".eslintrc*", ".eslintignore",
	"tsconfig*.json", "babel.config.*", ".babelrc*", "biome.json*", ".npmrc", "bunfig.toml", "turbo.json", "pnpm-workspace.yaml",
	".yarnrc", ".yarnrc.yml", ".yarn/releases", ".yarn/plugins",
	// Python
	"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "setup.cfg", "noxfile.py", ".coveragerc",
	"ruff.toml", ".ruff.toml", ".flake8", "mypy.ini", "uv.toml", "poetry.toml",
	// Rust
	"clippy.toml",
	// Java
	"mvnw", "gradlew", "settings.gradle*", "gradle.properties", "testng*.xml", "gradle/wrapper", "build-logic",
	// CMake
	"*.cmake", "CMakePresets.json", "CMakeUserPresets.json",
)

// pluginPatterns match the files that a test runner loads on its own. Adding one counts
// as an edit to tests, wherever it is.
var pluginPatterns = append(atAnyDepth(
	"conftest.py", "sitecustomize.py", "usercustomize.py", "__mocks__", ".cargo/config*", ".config/nextest.toml",
	".pnpmfile.*", "buildSrc", ".mvn", "junit-platform.properties", "META-INF/services/org.junit.*", "META-INF/services/org.testng.*",
), "pytest.py", "pytest", "unittest.py", "unittest") // at the root, `python -m` would run these in place of the real modules

// atAnyDepth returns patterns that match the names in any directory.
func atAnyDepth(names ...string) (entries ownership.Owned) {
	for _, name := range names {
		entries = append(entries, "**/"+name)
	}
	return entries
}

var javaScriptSkip = lazyregexp.New(`\.only\b|\bf(describe|it)\(|\bprocess\.exit\b`)

var jvmSkip = lazyregexp.New(`\.(exit|halt)\(|\bexitProcess\(`)

// skipsOtherTests matches, by file extension, the code with which one test file can end
// the whole run or narrow it to itself.
var skipsOtherTests = map[string]*lazyregexp.Regexp{
	"go": lazyregexp.New(`\bfunc\s+(TestMain|init)\s*\(|\.Exit\(`),
	"py": lazyregexp.New(`\b_?exit\(|\bpytest_plugins\b|\bload_tests\b`),
	"js": javaScriptSkip, "cjs": javaScriptSkip, "mjs": javaScriptSkip, "jsx": javaScriptSkip,
	"ts": javaScriptSkip, "cts": javaScriptSkip, "mts": javaScriptSkip, "tsx": javaScriptSkip,
	"java": jvmSkip, "kt": jvmSkip, "groovy": jvmSkip,
}
