package propose

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/source/sourcetest"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// marks lists what p found, each with + if it is ready and - if not.
func marks(p *Proposal) string {
	var all []string
	for _, found := range p.Found {
		all = append(all, map[bool]string{true: "+", false: "-"}[found.Ready]+found.Manifest)
	}
	return strings.Join(all, " ")
}

func TestWhatGetsATick(t *testing.T) {
	goProject := func(files ...string) []string {
		return append([]string{"go.mod", "module m", "a_test.go", ""}, files...)
	}
	script := func(test string) []string {
		return []string{"package.json", `{"scripts": {"up": "docker compose up -d", "test": "` + test + `"}}`, "a.test.js", ""}
	}
	const containers = "module m\nrequire github.com/testcontainers/testcontainers-go v0.1.0"
	sqlx := []string{"Cargo.toml", "[dependencies]\nsqlx = '1'", "src/lib.rs", "#[test] fn a() { sqlx::query!(q) }"}
	longDir := strings.Repeat("d", 120)
	for name, tt := range map[string]struct {
		files      []string
		want, says string // says is in a note, a problem or the settings
	}{
		"Ruby behind a Makefile": {[]string{"Gemfile", "", "lib/a.rb", "", "Makefile", "test:\n\trspec\n"}, "-Gemfile", "does not know Ruby"},
		"PHP beside Node":        {append(script("jest"), "composer.json", "", "app/a.php", ""), "+package.json -composer.json", "no check covers composer.json"},
		"a Gemfile for the docs": {goProject("Gemfile", "", "docs/a.rb", ""), "+go.mod", ""},
		"Meson beside make":      {[]string{"meson.build", "", "a.c", "", "Makefile", "test:\n"}, "+Makefile", ""},
		"a build file for Android beside C": {
			[]string{"a.c", "", "Makefile", "test:\n", "support/build.gradle", "com.android.library"}, "+Makefile", "",
		},
		"C with bindings below it": {
			[]string{"a.c", "", "Makefile", "test:\n", "bindings/go/go.mod", "", "bindings/go/a_test.go", ""}, "+bindings/go/go.mod +Makefile", "",
		},
		"C that Go compiles":                    {goProject("a.c", "", "Makefile", "test:\n"), "+go.mod", ""},
		"a nested manifest that does not parse": {goProject("x/go.mod", "require (", "x/a.go", ""), "+go.mod -x/go.mod", "cannot be read: x/go.mod"},
		"a template":                            {goProject("{{name}}/package.json", "{%"), "+go.mod", ""},

		"Go without tests":    {[]string{"go.mod", "module m"}, "-go.mod", "found no tests"},
		"Rust without tests":  {[]string{"Cargo.toml", "", "src/lib.rs", ""}, "-Cargo.toml", "found no tests"},
		"Java without tests":  {[]string{"pom.xml", "<project/>", "src/main/A.java", ""}, "-pom.xml", "found no tests"},
		"Java with tests":     {[]string{"pom.xml", "<project/>", "src/test/A.java", ""}, "+pom.xml", ""},
		"Jest without tests":  {script("jest")[:2], "-package.json", `"lane": []`},
		"a runner that waits": {script("jest --watchAll"), "-package.json", "never end"},
		"one that does not":   {script("ng test --watch=false"), "+package.json", ""},

		"Docker in a script that the tests run": {script("npm run up && jest"), "-package.json", "start Docker"},
		"Docker in a Makefile's tests":          {[]string{"Makefile", "test:\n\t@docker run a\n"}, "-Makefile", "start Docker"},
		"Docker in another target":              {[]string{"Makefile", "test:\n\ttrue\nrun:\n\tdocker run a\n"}, "+Makefile", ""},
		"Testcontainers":                        {[]string{"go.mod", containers, "a_test.go", "testcontainers"}, "-go.mod", "has no Docker"},
		"Testcontainers behind a tag":           {[]string{"go.mod", containers, "a_test.go", "//go:build slow\ntestcontainers"}, "+go.mod", "are skipped"},
		"Testcontainers that skip themselves": {
			[]string{
				"pom.xml", "<project><dependencies><dependency><groupId>org.testcontainers</groupId></dependency></dependencies></project>",
				"src/test/ATest.java", "testcontainers disabledWithoutDocker", "src/test/Launch.java", "testcontainers void main(",
			}, "+pom.xml", "are skipped",
		},

		"embedding what is not committed": {goProject("ui/a.go", "//go:embed dist/*\n"), "-go.mod", "ui/a.go embeds dist/*"},
		"embedding what is":               {goProject("ui/a.go", "//go:embed all:dist *.txt\n", "ui/dist/b/c", "", "ui/d.txt", ""), "+go.mod", ""},
		"sqlx with no schema":             {sqlx, "-Cargo.toml", "sqlx prepare"},
		"sqlx with saved answers":         {append(sqlx, ".sqlx/query-1.json", ""), "+Cargo.toml", `"SQLX_OFFLINE": "true"`},
		"a member that tests in Playwright": {
			[]string{"package.json", `{"workspaces": ["web"], "scripts": {"test": "turbo test"}}`, "web/package.json", `{"scripts": {"test": "playwright test"}}`},
			"+package.json", `"web", "npx", "--no", "playwright", "install"`,
		},

		"a package that is a file": {goProject(".devcontainer.json", `{"onCreateCommand": "apt install a.deb"}`), "+go.mod", "only plain names"},
		"a stage that is an option": {
			goProject(".devcontainer.json", `{"build": {"dockerfile": "Dockerfile", "target": "--a b"}}`, "Dockerfile", "FROM a\nRUN b"), "-go.mod", "left out Dockerfile",
		},
		"a variable that is too long": {
			goProject(".devcontainer.json", `{"containerEnv": {"A": "`+strings.Repeat("a", 9000)+`"}}`), "-go.mod", "left out the variables",
		},
		"long names of directories": {
			goProject(longDir+"1/go.mod", "", longDir+"1/a.go", "", longDir+"2/go.mod", "", longDir+"2/a.go", ""),
			"+go.mod +" + longDir + "1/go.mod +" + longDir + "2/go.mod", `d-2"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := loadable(t, hostWith(), tt.files...)
			said := strings.Join(slices.Concat(p.Notes, p.Problems), "\n") + string(p.Project.Text())
			if got := marks(p); got != tt.want || !strings.Contains(said, tt.says) {
				t.Errorf("got %q, want %q and %q in:\n%s", got, tt.want, tt.says, said)
			}
		})
	}
}

func TestWhatIsNotCommittedAddsNoCommand(t *testing.T) {
	repo := sourcetest.Repository(t, "Makefile", "test:\n")
	sourcetest.Write(t, repo.Root, "scratch/go.mod", "module m", "lib/.git", "", "lib/package.json", "{}")
	p := proposal(t, repo, hostWith())
	if marks(p) != "+Makefile" || len(p.Project.Setup) > 0 || !slices.Equal(p.Notes, []string{"left out scratch/go.mod, which is not committed"}) {
		t.Errorf("%+v", p)
	}
	sourcetest.Write(t, repo.Root, "Cargo.toml", "{,")
	if got := marks(proposal(t, repo, hostWith())); got != "+Makefile" {
		t.Errorf("beside a broken file: %s", got)
	}
}

func TestTheProjectsOwnImageIsNoService(t *testing.T) {
	repo := sourcetest.Repository(t, "compose.yml", "services:\n  app: {image: 'a/shop:1', ports: [81]}\n  queue: {image: 'a/queue', ports: [82]}")
	named := filepath.Join(t.TempDir(), "shop")
	if err := os.Rename(repo.Root, named); err != nil {
		t.Fatal(err)
	}
	repo, err := gitrepo.Find(t.Context(), named)
	if err != nil {
		t.Fatal(err)
	}
	if got := compact(t, proposal(t, repo, hostWith()).Project.Services); got != "[{queue:{image:a/queue,port:82}}]" {
		t.Error(got)
	}
}
