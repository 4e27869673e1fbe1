package cbuild

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/language/languagetest"
	"github.com/laneward/laneward/internal/propose/source"
)

func TestMakeAndCMake(t *testing.T) {
	const build = `cmake --build build --parallel "$(nproc)"`
	for name, tt := range map[string]struct {
		read           func(source.Dir) (language.Recipe, error)
		files          []string
		want, packages string
		hasProblem     bool
	}{
		"make": {
			readMake, []string{"Makefile", "LIBS = -lz\r\ntest := no\r\nall check: a\r\n\t@python3 t.py\r\n", "a.c", ""},
			"build: make; test: make check", "make gcc libc6-dev zlib1g-dev python3", false,
		},
		"make without tests": {readMake, []string{"makefile", "all:\n", "src/a.cpp", ""}, "build: make", "make gcc libc6-dev g++", true},
		"make without C":     {readMake, []string{"Makefile", "test:\n\tbats t\n"}, "test: make test", "make bats", false},
		"CMake": {
			readCMake, []string{
				"CMakeLists.txt", "OPTION(A_BUILD_TESTS \"\" OFF)\n# find_package(PNG)\nfind_package(OpenSSL)",
				"tests/CMakeLists.txt", "add_test(NAME a COMMAND a)", ".gitignore", "build/",
			},
			"build: sh -c cmake -S . -B build -DA_BUILD_TESTS=ON && " + build + "; test: ctest --test-dir build --output-on-failure --no-tests=error",
			"gcc libc6-dev g++ cmake make libssl-dev", false,
		},
		"CMake without tests": {
			readCMake, []string{"CMakeLists.txt", ""},
			"mkdir -p build; build: sh -c cmake -S . -B build && " + build, "gcc libc6-dev g++ cmake make", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, tt.read, tt.files...)
			if got := languagetest.Commands(r); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
			if got := strings.Join(r.Packages, " "); got != tt.packages || len(r.Problems) > 0 != tt.hasProblem {
				t.Errorf("packages %q, problems %q", got, r.Problems)
			}
		})
	}
}

func TestCMakeOptionsThatHideTests(t *testing.T) {
	const text = `
option(A_BUILD_TESTS "" OFF)
option(A_UTILS "a part (optional)" OFF)
option(A_ON "" ON)
option(A_MPI "" OFF)
option(A_FUZZ_TESTS "" OFF)
option(A_DOCS "" OFF)
option(A_SMALL "" OFF)
if(A_MPI)
  find_package(MPI)
endif()
IF (A_UTILS AND A_ON)
  if(${A_MPI})
    add_test(NAME mpi COMMAND mpi)
  elseif(A_FUZZ_TESTS)
    add_test(NAME fuzz COMMAND fuzz)
  endif()
  if(A_DOCS)
  else()
    add_test(NAME utils COMMAND utils)
  endif()
ENDIF()
if(NOT A_SMALL)
  add_test(NAME big COMMAND big)
endif()`
	if got := strings.Join(testOptions(text), " "); got != "A_BUILD_TESTS A_UTILS" {
		t.Errorf("got %s", got)
	}
}

func TestCMakeNeeds(t *testing.T) {
	r := languagetest.Read(t, readCMake, "t/test.sh", "SERVER=${SERVER:-redis-server}\n", "CMakeLists.txt", `
project(FMT CXX)
option(DISABLE_TESTS "" OFF)
find_package(fmt)
find_package(ZLIB)
add_test(NAME a COMMAND t/test.sh)`)
	if got := strings.Join(r.Packages, " "); got != "gcc libc6-dev g++ cmake make zlib1g-dev redis-server" {
		t.Errorf("packages: %s", got)
	}
	if got := languagetest.Commands(r); strings.Contains(got, "DISABLE") {
		t.Errorf("the tests are turned off: %s", got)
	}
}
