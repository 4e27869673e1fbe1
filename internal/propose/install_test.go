package propose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestToolsComeFirstAndOnce(t *testing.T) {
	const pnpm9 = `{"packageManager": "pnpm@9.0.0"}`
	p := loadable(t, hostWith(), ".gitignore", "node_modules\n.venv", "a/package.json", pnpm9, "b/package.json", pnpm9,
		"c/go.mod", "module m", "c/a_test.go", `import "testing"`).Project
	var got []string
	for _, step := range p.Install {
		got = append(got, step.Command[len(step.Command)-1]+" "+strings.Join(step.Inputs[:min(2, len(step.Inputs))], " "))
	}
	want := []string{
		"pnpm@9.0.0 ", "text/template ",
		"--no-lockfile a/package.json a/pnpm-lock.yaml", "--no-lockfile b/package.json b/pnpm-lock.yaml", "download **/go.mod c/go.sum",
	}
	if !slices.Equal(got, want) || len(p.Setup) > 0 {
		t.Errorf("got %q, and the setup %q", got, p.Setup)
	}
}

func TestTwoVersionsOfAToolAreInstalledInSetup(t *testing.T) {
	p := loadable(t, hostWith(), ".gitignore", "node_modules",
		"a/package.json", `{"packageManager": "pnpm@8.0.0"}`, "b/package.json", `{"packageManager": "pnpm@9.0.0"}`, "c/package.json", "{}")
	const want = "node:lts; @npm; step: in c npm install --no-package-lock; " +
		"npm install --global pnpm@8.0.0; in a pnpm install --no-lockfile; npm install --global pnpm@9.0.0; in b pnpm install --no-lockfile"
	if got := outline(p.Project); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSetupInstallsForProjectsBeyondTheLimit(t *testing.T) {
	files := []string{".gitignore", "node_modules"}
	for i := range maxSteps + 10 {
		files = append(files, fmt.Sprintf("p%02d/package.json", i), "{}")
	}
	p := loadable(t, hostWith(), files...)
	if len(p.Project.Install) != maxSteps || len(p.Project.Setup) != 10 || !strings.Contains(strings.Join(p.Notes, "\n"), "setup installs for p16/") {
		t.Errorf("got %s\nwith the notes %q", outline(p.Project), p.Notes)
	}
}
