package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
)

// A site is a checkout and a person's configuration in a temporary directory.
type site struct {
	Source
	t   *testing.T
	env map[string]string
}

func newSite(t *testing.T) site {
	dir, env := realPath(t.TempDir()), map[string]string{"HOME": "/home/me"}
	s := site{t: t, env: env, Source: Source{
		Checkout: filepath.Join(dir, "repo"), UserFile: filepath.Join(dir, "config", "config.json"),
		TrustDir: filepath.Join(dir, "trust"), Getenv: func(name string) string { return env[name] },
	}}
	s.must(os.MkdirAll(s.inRepo(".laneward"), 0o700))
	return s
}

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) write(path, text string) {
	s.t.Helper()
	s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (s site) inRepo(name string) string { return filepath.Join(s.Checkout, name) }
func (s site) project(text string)       { s.write(s.inRepo(ProjectFile), text) }
func (s site) user(text string)          { s.write(s.UserFile, strings.ReplaceAll(text, "REPO", s.Checkout)) }

func (s site) load() Settings {
	s.t.Helper()
	settings, err := s.Load()
	s.must(err)
	return settings
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// refused checks that err is the person's to fix, and that it or its hint says want.
func refused(t *testing.T, err error, want string) {
	t.Helper()
	if said := fmt.Sprint(err, "\n", fault.HintOf(err)); !fault.IsInput(err) || !strings.Contains(said, want) {
		t.Errorf("got %s\nwant an input error with %q", said, want)
	}
}

func warned(t *testing.T, s Settings, want string) {
	t.Helper()
	if !slices.ContainsFunc(s.Warnings, func(w string) bool { return strings.Contains(w, want) }) {
		t.Errorf("no warning with %q in %q", want, s.Warnings)
	}
}

func TestDefaults(t *testing.T) {
	equal(t, newSite(t).load(), Settings{Limits: Limits{Memory: 4 << 30, Pids: 2048, Timeout: time.Hour, Disk: DefaultDisk}, Kubernetes: defaultKubernetes()})
}

func TestLayers(t *testing.T) {
	s := newSite(t)
	s.env["LANEWARD_CHECK_TIMEOUT_MS"] = "1500"
	s.user(`{"allowed_domains": "A.example.test, @npm,", "private_domains": ["a.example.test"],
		"map_hosts": ["A.example.test:443=127.0.0.1:8443"], "mounts": ["~/sdk:/opt/sdk"],
		"image": {"containerfile": "~/Containerfile"}, "setup": [["mine"]], "git": {"strict": true},
		"checks": {"lane": [{"name": "test", "command": ["mine"]}, {"name": "lint", "command": ["lint"], "timeout": "2m"}]},
		"env": {"pass": ["EDITOR"], "visible": ["FLAGS"]}, "limits": {"memory": "1g", "cpus": 1, "pids": 100},
		"repositories": {"REPO/": {"mounts": ["/opt/go"], "limits": {"cpus": 1.5, "pids": 200}}, "/other": {"mounts": ["/no"]}}}`)
	const project = `{"version": 1, "$schema": "schema.json",
		"allowed_domains": ["a.example.test", "*.example.org"], "image": {"base": "node:22"},
		"setup": [["npm", "ci"]], "checks": {"lane": [{"name": "test", "command": ["npm", "test"]}]},
		"git": {"strict": false}, "limits": {"pids": 150, "timeout": "50m"}}`
	want := Settings{
		AllowedDomains: []string{"a.example.test", "@npm", "*.example.org"}, PrivateDomains: []string{"a.example.test"},
		MapHosts: []string{"a.example.test:443=127.0.0.1:8443"}, Mounts: []string{"/home/me/sdk:/opt/sdk", "/opt/go"},
		Setup:   [][]string{{"npm", "ci"}, {"mine"}},
		Checks:  []Check{{"test", []string{"npm", "test"}, 1500 * time.Millisecond}, {"lint", []string{"lint"}, 2 * time.Minute}},
		EnvPass: []string{"EDITOR"}, EnvVisible: []string{"FLAGS"}, GitStrict: true,
		Limits: Limits{Memory: 1 << 30, CPUs: 1.5, Pids: 150, Timeout: 50 * time.Minute, Disk: DefaultDisk},

		UntrustedDomains: []string{"*.example.org"}, UntrustedImage: true,
		Kubernetes: defaultKubernetes(),
	}
	want.Image.Base = "node:22"
	for _, text := range []string{project, "\ufeff\r\n" + strings.ReplaceAll(project, "\n", "\r\n")} {
		s.project(text)
		equal(t, s.load(), want)
	}

	s.env["ALLOWED_DOMAINS"] = "only.example.test, B.example.test"
	equal(t, s.load().AllowedDomains, []string{"only.example.test", "b.example.test"})
	s.env["ALLOWED_DOMAINS"] = "*.com"
	_, err := s.Load()
	refused(t, err, "ALLOWED_DOMAINS")
}

func TestTestPathsAddUp(t *testing.T) {
	s := newSite(t)
	equal(t, s.load().TestPaths, nil)
	s.project(`{"checks": {"test_paths": []}}`)
	equal(t, s.load().TestPaths, []string{})
	s.user(`{"checks": {"test_paths": ["spec"]}}`)
	s.project(`{"checks": {"test_paths": ["./spec/", "**/*.test.ts"]}}`)
	equal(t, s.load().TestPaths, []string{"spec", "**/*.test.ts"})
}

func TestUnreadableSettingsAllowNothing(t *testing.T) {
	s := newSite(t)
	s.user(`{"allowed_domains": ["mine.test"]}`)
	s.project(`{"allowed_domains": ["theirs.test"], "setup": 1}`)
	got, err := s.LoadReadable()
	refused(t, err, "project.json")
	equal(t, got.AllowedDomains, []string{"mine.test"})

	// A revoke made meanwhile holds once the file is mended.
	s.must(s.SetAllowed("theirs.test", false))
	s.project(`{"allowed_domains": ["theirs.test", "other.test"]}`)
	equal(t, s.load().AllowedDomains, []string{"mine.test", "other.test"})

	s.user(`{`)
	got, err = s.LoadReadable()
	refused(t, err, "config.json")
	equal(t, got.AllowedDomains, nil)
}

func TestARepositoryCannotReachIntoTheHost(t *testing.T) {
	s := newSite(t)
	s.project(`{"mounts": ["/"], "map_hosts": ["a.test:80=127.0.0.1:22"], "private_domains": ["a.test"], "env": {"pass": ["HOME"]},
		"env.pass": ["HOME"], "repositories": {"` + s.Checkout + `": {"mounts": ["/"]}}}`)
	got := s.load()
	for _, key := range []string{"mounts", "map_hosts", "private_domains", "env.pass", "repositories"} {
		warned(t, got, key+": ignored")
	}
	got.Warnings = nil
	equal(t, got, newSite(t).load())

	for _, base := range []string{"oci:layout", "docker-archive:/tmp/x.tar", "dir:x", "containers-storage:x", "docker://x", "/x", "-x", "Node", "x@sha256:00", `x\nRUN id`} {
		s.project(`{"image": {"base": "` + base + `"}}`)
		_, err := s.Load()
		refused(t, err, "not a plain image reference")
	}
	for _, base := range []string{"docker:27", "localhost:5000/a/b_c:1.2-rc", "x@sha256:" + strings.Repeat("0", 64)} {
		s.project(`{"image": {"base": "` + base + `"}}`)
		equal(t, s.load().Image.Base, base)
	}
}

func TestUnknownKeys(t *testing.T) {
	s := newSite(t)
	for text, want := range map[string]string{
		`{"allowedDomains": []}`:      `project.json:1: allowedDomains: unknown key; the nearest known one is "allowed_domains"`,
		`{"limits": {"memroy": "1"}}`: `"limits.memory"`,
		`{"pids": 1}`:                 `"limits.pids"`,
		`{"\u001b[2J": 1}`:            `\x1b[2J: unknown`,
		`{"checks": {"lane": [{"name": "a", "command": ["a"], "comment": "x"}]}}`: "comment: unknown",
	} {
		s.project(text)
		warned(t, s.load(), want)
	}
}

func TestKeysThatDeclareChecksWhichNeverRunAreWarnedOf(t *testing.T) {
	const warning = ": unknown key, so nothing under it runs; checks go in checks.lane"
	// Under any other unknown key, the last two values would be errors.
	values := []string{`true`, `{}`, `{"setup": [["npm", "ci"]]}`, `{"checks": [{"name": "a", "command": ["a"]}]}`}
	for _, key := range []string{"reader", "clean_run"} {
		for _, value := range values {
			layer := fmt.Sprintf("{\n%q: %s}", key, value)
			s := newSite(t)
			s.project(layer)
			equal(t, s.load().Warnings, []string{s.inRepo(ProjectFile) + ":2: " + key + warning})
			equal(t, s.load().Checks, nil)
			equal(t, s.load().Setup, nil)

			s = newSite(t)
			s.user(layer)
			equal(t, s.load().Warnings, []string{s.UserFile + ":2: " + key + warning})

			s.user(`{"repositories": {"REPO": ` + layer + `}}`)
			warned(t, s.load(), "."+key+warning)
			s.must(s.SetAllowed("a.test", true)) // the section can still be edited
		}
	}

	s := newSite(t)
	s.project(`{"raeder": 1}`)
	warned(t, s.load(), "the nearest known one")
	if got := s.load().Warnings[0]; strings.Contains(got, `"reader"`) {
		t.Errorf("a key that does nothing is suggested: %s", got)
	}
}

func TestWrongValues(t *testing.T) {
	s := newSite(t)
	for text, want := range map[string]string{
		"{\n\"allowed_domains\": [\n\"a.test\",\n\"a.test?x\"]}": "config.json:4: allowed_domains: ",
		"\ufeff{\r\n\"limits\": {\r\n\"pids\": 1.5}}":            "config.json:3: limits.pids: must be a whole number",
		"{\n// note\n}":                        "config.json:2: JSON has no comments",
		"{\"setup\": [],\n}":                   "config.json:1: JSON allows no trailing comma",
		"{\"setup\": [],\n\"setup\": []}":      "config.json:2: setup: duplicate key",
		"\xff\xfe{\x00}\x00":                   "UTF-16",
		"{\"caf\xe9\": 1}":                     "not UTF-8",
		"{“setup”: []}":                        "straight double quotes",
		" \n":                                  "is empty",
		"[]":                                   "one JSON object",
		`{"setup": [`:                          "unexpected end",
		`{} {}`:                                "invalid JSON",
		strings.Repeat("[", 100_000):           "depth",
		strings.Repeat(" ", 1<<20) + "{}":      "1 MiB",
		`{"setup": 1, "version": 2}`:           "upgrade Laneward",
		`{"version": "1"}`:                     "the number 1",
		`{"setup": ["npm ci"]}`:                `[["npm", "ci"]]`,
		`{"setup": [[]]}`:                      "empty",
		`{"setup": [["a\u0000"]]}`:             "NUL",
		`{"checks": []}`:                       "checks: must be an object",
		`{"image": "node:22"}`:                 `{"base": ...}`,
		`{"git": {"strict": "yes"}}`:           "true or false",
		`{"limits": {"memory": 4}}`:            "512m or 4g",
		`{"limits": {"memory": "1e30g"}}`:      "512m or 4g",
		`{"limits": {"timeout": 60}}`:          "90s",
		`{"limits": {"disk": "lots"}}`:         "not an amount of disk space",
		`{"limits": {"disk": 20}}`:             "500m or 20g",
		`{"checks": {"test_paths": "a"}}`:      "a list of strings",
		`{"checks": {"test_paths": ["../a"]}}`: "within the repository",
		`{"checks": {"test_paths": ["!a"]}}`:   "within the repository",
		`{"limits": {"cpus": -1}}`:             "limits.cpus",
		`{"mounts": ["sdk"]}`:                  "not an absolute path",
		`{"mounts": ["/a:/b:rw"]}`:             "read-only",
		`{"private_domains": ["@npm"]}`:        "mirror's host",
		`{"env": {"pass": ["GH_TOKEN"]}}`:      "env.pass",
		`{"env": {"visible": ["A=1"]}}`:        "name of a variable",
		`{"repositories": {"repo": {}}}`:       "not an absolute path",
		`{"checks": {"lane": [{"name": "a", "command": "npm test"}]}}`:                             "not one string",
		`{"checks": {"lane": [{"name": "a", "command": ["a"]}, {"name": "a", "command": ["b"]}]}}`: "two checks",
	} {
		s.user(text)
		_, err := s.Load()
		refused(t, err, want)
	}
}

func TestAFIFOIsRefused(t *testing.T) {
	s := newSite(t)
	s.must(syscall.Mkfifo(s.inRepo(ProjectFile), 0o600))
	_, err := s.Load()
	refused(t, err, "not a regular file")
}

func FuzzLayer(f *testing.F) {
	f.Add(`{"version": 1, "allowed_domains": "a.test", "checks": {"lane": [{"name": "a", "command": ["a"]}]}, "limits": {"cpus": 1}}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := jsondoc.Parse("config.json", []byte(text))
		if err == nil {
			err = new(loader).readLayer(doc.Root)
		}
		if err != nil {
			refused(t, err, "config.json")
		}
	})
}
