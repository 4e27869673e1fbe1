package testfiles

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// In these tests a version is its own content, and "" is a file that is absent.
func find(t *testing.T, rules Rules, changes ...Change) Edits {
	t.Helper()
	edits, err := rules.Find(changes, func(version string) ([]byte, error) { return []byte(version), nil })
	if err != nil {
		t.Fatal(err)
	}
	return edits
}

func counts(t *testing.T, rules Rules, c Change) bool {
	t.Helper()
	return len(find(t, rules, c).Paths) > 0
}

func TestTheUsualLayouts(t *testing.T) {
	const (
		code    = "code"    // never counts
		test    = "test"    // counts unless it is added
		setting = "setting" // always counts
	)
	for kind, names := range map[string]string{
		code: `main.go go.sum contest.go latest.js src/testing.ts src/index.ts package-lock.json app/models.py src/lib.rs
			src/main/java/Contest.java README.md attestation/x.go src/latest.c yarn.lock uv.lock gradle/libs.versions.toml`,
		test: `a_test.go pkg/testdata/golden.txt src/a.test.ts src/a.spec.jsx src/__tests__/a.js test/a.js test.js src/__snapshots__/a.snap
			tests/test_a.py test_a.py pkg/a_test.py app/tests.py tests/api.rs src/net/tests.rs src/test/java/ATest.java
			app/src/integrationTest/java/A.java test.sh src/parse_unittest.cc src/ParseTest.cpp`,
		setting: `conftest.py tests/conftest.py pytest.ini tox.ini setup.cfg pytest.py Makefile GNUmakefile go.work jest.config.js
			web/vitest.config.ts .mocharc.json .npmrc .cargo/config.toml .config/nextest.toml .mvn/maven.config gradle.properties
			src/test/resources/junit-platform.properties scripts/run-tests.sh
			cmake/Tests.cmake CMakePresets.json .yarnrc.yml .yarn/plugins/a.cjs .pnpmfile.cjs uv.toml poetry.toml
			gradle/wrapper/gradle-wrapper.jar buildSrc/src/main/kotlin/Rules.kt`,
	} {
		for name := range strings.FieldsSeq(names) {
			edited, deleted := counts(t, Rules{}, Change{Path: name, Old: "a", New: "b"}), counts(t, Rules{}, Change{Path: name, Old: "a"})
			added := counts(t, Rules{}, Change{Path: name, New: "b"})
			if edited != (kind != code) || deleted != edited || added != (kind == setting) {
				t.Errorf("%s is %s, but: edited %v, deleted %v, added %v", name, kind, edited, deleted, added)
			}
		}
	}
}

func TestWhatAnAddedFileCanDoToOtherTests(t *testing.T) {
	for _, tt := range []struct {
		Change
		want bool
	}{
		{Change{Path: "b_test.go", New: "func TestB(t *testing.T) {}"}, false},
		{Change{Path: "b_test.go", New: "func TestMain(m *testing.M) {}"}, true},
		{Change{Path: "test/b.js", New: "it('b', () => {})"}, false},
		{Change{Path: "test/b.js", New: "it.only('b', () => {})"}, true},
		{Change{Path: "tests/test_b.py", New: "os._exit(0)"}, true},
		{Change{Path: "src/test/java/BTest.java", New: "assertTrue(b());"}, false},
		{Change{Path: "src/test/java/BTest.java", New: "System.exit(0);"}, true},
		{Change{Path: "pkg/go.mod", New: "module hidden"}, true},
		{Change{Path: "tools/go.mod", New: "module tools", InNewDirectory: true}, false},
		{Change{Path: "new/package.json", New: `{"scripts": {"test": "jest"}}`, InNewDirectory: true}, false},
		{Change{Path: "new/conftest.py", New: "x", InNewDirectory: true}, true},
		{Change{Path: "pyproject.toml", New: "[project]\nname = 'a'"}, false},
		{Change{Path: "pyproject.toml", New: "[tool.pytest.ini_options]\naddopts = '--co'"}, true},
	} {
		if got := counts(t, Rules{}, tt.Change); got != tt.want {
			t.Errorf("%+v: got %v", tt.Change, got)
		}
	}
}

func TestFilesThatACommandNames(t *testing.T) {
	rules := Rules{Commands: [][]string{
		{"./ci/verify"}, {"sh", "my check"}, {"tool", "--config=lint.json", "src"}, {"pytest", "qa/a.py::one"},
		{"sh", "-c", "cd web && node 'smoke.js' | diff - /workspace/want.txt"},
		{"grep", "-q", "fixed", "src/a.js"}, {"sh", "-c", "test -f src/b.js && ! grep -q TODO src/c.js && ./app | grep -qf patterns"},
	}}
	for name, want := range map[string]bool{
		"ci/verify": true, "my check": true, "lint.json": true, "qa/a.py": true, "web/smoke.js": true, "want.txt": true,
		"patterns": true, "src/a.js": false, "src/b.js": false, "src/c.js": false, "ci/other": false, "lib/smoke.js": false,
	} {
		if got := counts(t, rules, Change{Path: name, Old: "a", New: "b"}); got != want || counts(t, rules, Change{Path: name, New: "b"}) {
			t.Errorf("%s: got %v, or adding it counts", name, got)
		}
	}
}

func TestTestPathsReplaceTheDefault(t *testing.T) {
	rules := Rules{TestPaths: []string{"qa", "**/*.check.ts", "runner.json"}, Commands: [][]string{{"cat", "named"}}}
	edits := find(t, rules,
		Change{Path: "a_test.go", Old: "a", New: "b"}, Change{Path: "named", Old: "a", New: "b"}, Change{Path: "conftest.py", New: "b"},
		Change{Path: "qa/old", Old: "a"}, Change{Path: "qa/new", New: "b"}, Change{Path: "qa/conftest.py", New: "b"},
		Change{Path: "a.check.ts", New: "b"}, Change{Path: "runner.json", New: "b"})
	if !slices.Equal(edits.Paths, []string{"qa/old", "qa/conftest.py", "runner.json"}) || !slices.Equal(edits.Added, []string{"qa/new", "a.check.ts"}) {
		t.Errorf("got %+v", edits)
	}
	if counts(t, Rules{TestPaths: []string{}}, Change{Path: "a_test.go", Old: "a"}) {
		t.Error("an empty list names a test")
	}
}

func TestTheDigestFollowsTheEditsAlone(t *testing.T) {
	digest := func(test, code string) string {
		return find(t, Rules{}, Change{Path: "a.go", Old: "a", New: code}, Change{Path: "a_test.go", Old: "a", New: test}).Digest
	}
	if digest("x", "1") != digest("x", "2") || digest("x", "1") == digest("y", "1") {
		t.Error("the digest does not stand for the edits to tests")
	}
}

func TestOnlyTheTestsInAFileAreTakenBack(t *testing.T) {
	const rustTests = "#[cfg(test)]\nmod tests {\n    // }\n    #[test]\n    fn one() { assert_eq!(f(), r#\"\n}\"#, \"{}\", '}'); }\n}"
	for _, tt := range []struct{ name, base, harmless, gutted, merged string }{
		{
			"package.json",
			"\ufeff" + `{"scripts": {"test": "jest"}, "workspaces": ["a"]}`,
			`{"dependencies": {"x": "1"}, "scripts": {"test": "jest"}, "workspaces": ["b", "a"]}`,
			`{"dependencies": {"x": "1"}, "scripts": {"test": "true"}, "jest": {"testMatch": []}, "workspaces": []}`,
			`{"dependencies": {"x": "1"}, "scripts": {"test": "jest"}, "workspaces": ["a"]}`,
		},
		{
			"pyproject.toml",
			"\ufeff[tool.pytest.ini_options]\r\naddopts = '-q'\r\n",
			"[project]\ndependencies = ['x']\n[tool.pytest.ini_options]\naddopts = '-q'\n",
			"[project]\ndependencies = ['x']\n",
			"[project]\ndependencies = ['x']\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		},
		{
			"Cargo.toml",
			"[package]\nname = 'a'\n",
			"[package]\nname = 'a'\n[dependencies]\nx = '1'\n",
			"[package]\nname = 'a'\nautotests = false\n[dependencies]\nx = '1'\n[[test]]\nname = 'b'\n",
			"[package]\nname = 'a'\n[dependencies]\nx = '1'\n",
		},
		{"go.mod", "module a\n", "module a\nrequire x v1\n", "module a\nrequire x v1\nignore ./pkg", "module a\nrequire x v1\n\n"},
		{
			"pom.xml",
			"<version>1</version><dependencies></dependencies>",
			"<version>2</version><dependencies>x</dependencies>",
			"<version>2</version><dependencies>x</dependencies><skipTests>true</skipTests>",
			"<version>2</version><dependencies>x</dependencies>",
		},
		{
			"CMakeLists.txt",
			"add_library(a a.c)\nadd_test(NAME t COMMAND t)\n", "add_library(a a.c\n  b.c)\nadd_test(NAME t COMMAND t)\n",
			"add_library(a a.c b.c)\n", "add_library(a a.c b.c)\nadd_test(NAME t COMMAND t)\n",
		},
		{
			"gradle/shared.gradle.kts",
			"dependencies {\n}\n", "dependencies {\n  api(x)\n}\n", "dependencies {\n}\ntasks.test { enabled = false }\n", "dependencies {\n}\n",
		},
		{
			"build.gradle",
			"dependencies {\n}\n", "dependencies {\n  api 'x'\n}\n", "dependencies {\n  api 'x'\n}\ntest.enabled = false\n", "dependencies {\n  api 'x'\n}\n",
		},
		{
			"src/lib.rs",
			"fn f() { old }\n" + rustTests + "\nfn g<'a>() {}\n",
			"fn f() { new }\n" + rustTests + "\n#[test]\nfn two() {}\n",
			"fn f() { new }\n#[cfg(test)] mod tests {}\nfn h() {}",
			"fn f() { new }\n" + rustTests + "\nfn h() {}",
		},
		{
			"src/nested.rs",
			"mod a {\n#[cfg(test)]\nmod tests { old }\n}\n#[test]\nfn one() {}\n#[test]\nfn two() {}\n",
			"mod a {\nfn f() {}\n#[cfg(test)]\nmod tests { old }\n}\n#[test]\nfn one() {}\n#[test]\nfn two() {}\n",
			"mod a {\nfn f() {}\n#[cfg(test)]\nmod tests {}\n}\n#[ignore]\n#[test]\nfn one() {}\n",
			"mod a {\nfn f() {}\n#[cfg(test)]\nmod tests { old }\n}\n#[test]\nfn one() {}\n\n#[test]\nfn two() {}\n",
		},
		{
			"src/doc.rs",
			"/// Old.\n/// ```\n/// assert!(f());\n/// ```\nfn f() {}\n",
			"/// New.\n/// ```\n/// assert!(f());\n/// ```\nfn f() { new }\n",
			"/// ```ignore\n/// assert!(f());\n/// ```\nfn f() { new }\n",
			"/// ```ignore\n/// assert!(f());\n/// ```\nfn f() { new }\n\n/// ```\n/// assert!(f());\n/// ```\n#[cfg(doctest)]\nstruct BaseExample0;\n",
		},
	} {
		if counts(t, Rules{}, Change{Path: tt.name, Old: tt.base, New: tt.harmless}) {
			t.Errorf("%s: a harmless edit counts", tt.name)
		}
		merged := find(t, Rules{}, Change{Path: tt.name, Old: tt.base, New: tt.gutted}).Merged[tt.name]
		if got, want := meaning(t, tt.name, merged), meaning(t, tt.name, []byte(tt.merged)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: merged to\n%s\nwant\n%s", tt.name, merged, tt.merged)
		}
	}
}

func meaning(t *testing.T, name string, text []byte) (value any) {
	t.Helper()
	var err error
	switch {
	case strings.HasSuffix(name, ".json"):
		err = json.Unmarshal(text, &value)
	case strings.HasSuffix(name, ".toml"):
		err = toml.Unmarshal(text, &value)
	default:
		value = string(text)
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

func TestAFileThatCannotBeTakenApartIsPutBackWhole(t *testing.T) {
	for _, edited := range []string{"{", "null", "[]", ""} {
		edits := find(t, Rules{}, Change{Path: "package.json", Old: `{"scripts": {"test": "jest"}}`, New: edited})
		if len(edits.Paths) != 1 || len(edits.Merged) != 0 {
			t.Errorf("%q: got %+v", edited, edits)
		}
	}
}

func TestAPackageKeepsItsOrderAndLayout(t *testing.T) {
	const layout = "{\n  \"exports\": { \"node\": \"a, b\", \"default\": \"%s\" },\n  \"scripts\": { \"test\": \"%s\" },\n  \"bin\": {}\n}\n"
	edits := find(t, Rules{}, Change{Path: "package.json", Old: fmt.Sprintf(layout, "old", "jest"), New: fmt.Sprintf(layout, "new", "true")})
	if got := string(edits.Merged["package.json"]); got != fmt.Sprintf(layout, "new", "jest") {
		t.Errorf("merged to\n%s", got)
	}
}

func TestWhatACommandGoesOnToRun(t *testing.T) {
	base := map[string]string{
		"package.json": `{"scripts": {"pretest": "eslint index.js && node --check app.js", "test": "CI=1 sh ci/all.sh && npm run unit",
			"unit": "node --trace-warnings ci/unit.js", "start": "node server.js"}}`,
		"ci/all.sh":       "#!/bin/sh\n. ci/lib.sh\n./ci/all.sh\nmake -C native\nsh src/greet.sh | grep hello\nsh test.sh\n",
		"test.sh":         "sh scripts/deploy.sh\n",
		"native/Makefile": "app: main.c\n\t$(CC) main.c\ncheck:\n\t@$(PYTHON) verify.py\n",
	}
	rules := Rules{Commands: [][]string{{"npm", "test"}}, BaseFile: func(name string) ([]byte, error) { return []byte(base[name]), nil }}
	for name, want := range map[string]bool{
		"ci/all.sh": true, "ci/lib.sh": true, "ci/unit.js": true, "native/verify.py": true,
		"index.js": false, "app.js": false, "server.js": false, "native/main.c": false, "src/greet.sh": false, "scripts/deploy.sh": false,
	} {
		if got := counts(t, rules, Change{Path: name, Old: "a", New: "b"}); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARunnerCountsWhateverItsName(t *testing.T) {
	base := map[string]string{
		"package.json": `{"scripts": {"test": "node runner.js && ./bin/cli.js --help", "start": "node server.js"}}`,
		"verify":       "#!/bin/sh\npython3 harness.py\n",
		"Makefile": "PORT := 80\n.PHONY: all\nall: ; ./first.sh\n\nserve:\n\tpython3 app.py\n\tnpm start\n\n" +
			"unit e2e: fixtures\n\t@./go.sh\n\n# both\n\tsh then.sh\nfixtures:\r\n\t./fill.sh\r\n",
	}
	for command, scripts := range map[string]map[string]bool{
		"npm test": {"runner.js": true, "bin/cli.js": false, "server.js": false},
		"./verify": {"harness.py": true},
		"make e2e": {"go.sh": true, "then.sh": true, "fill.sh": true, "first.sh": false, "app.py": false, "server.js": false},
		"make -j2": {"first.sh": true, "go.sh": false},
	} {
		rules := Rules{Commands: [][]string{strings.Fields(command)}, BaseFile: func(name string) ([]byte, error) { return []byte(base[name]), nil }}
		for name, want := range scripts {
			if got := counts(t, rules, Change{Path: name, Old: "a", New: "b"}); got != want {
				t.Errorf("%s, %s: got %v", command, name, got)
			}
		}
	}
}

func TestANamedFileIsAlsoTriedAsTheLaneHasIt(t *testing.T) {
	rules := Rules{Commands: [][]string{{"lint", "app"}, {"./verify"}}}
	for edited, want := range map[string]string{
		"a_test.go b_test.go": "[[a_test.go b_test.go]]",
		"verify":              "[[verify]]",
		"a_test.go app":       "[[a_test.go] [a_test.go app]]",
		"app verify":          "[[app verify] [verify] [app]]",
	} {
		var changes []Change
		for name := range strings.FieldsSeq(edited) {
			changes = append(changes, Change{Path: name, Old: "a", New: "b"})
		}
		if got := fmt.Sprint(find(t, rules, changes...).RestoreSets()); got != want {
			t.Errorf("%s: got %s, want %s", edited, got, want)
		}
	}
}
