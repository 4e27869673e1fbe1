package agent

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config/jsondoc"
)

// readAgents reads the value of "agents", which starts on line 2 of its file.
func readAgents(t *testing.T, agents string) (Catalog, error) {
	t.Helper()
	doc, err := jsondoc.Parse("config.json", []byte("{\n\"agents\": "+agents+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return ReadCatalog(doc.Root.Member("agents"))
}

func TestEveryBuiltInPresetIsComplete(t *testing.T) {
	for _, p := range (Catalog{}).All() {
		if !p.PrintsJSON() || p.Resume(Choices{}, nil) == nil || len(p.Providers) == 0 || len(p.Files) == 0 || len(p.tierArgs) != 3 {
			t.Errorf("got %+v", p)
		}
	}
}

func TestAPresetOfThePersonsOwn(t *testing.T) {
	catalog, err := readAgents(t, `{"plain": {}, "mine": {
		"args": ["{worktree}", "${shell}"], "model": ["-m", "{model}"], "resume": ["--in={session}"], "env": {"A": {"b": "{home}"}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"claude", "codex", "gemini", "mine", "opencode", "plain"}; !slices.Equal(catalog.Names(), want) {
		t.Errorf("got %q", catalog.Names())
	}

	mine := catalog.Named("Mine")
	command, err := mine.Command(Choices{}, []string{"x"}, "{home}", variables(nil))
	if got := strings.Join(mine.Resume(Choices{}, command)("s"), " "); err != nil || got != "x /workspace ${shell} -m {home} --in=s" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, env, _ := given(t, mine, Choices{}); env != `A={"b":"/home/lane"}` {
		t.Errorf("got %s", env)
	}
	_, err = mine.Command(Choices{}, nil, "--help", variables(nil))
	refused(t, err, "as an option")

	plain := catalog.Named("plain")
	if plain.PrintsJSON() || plain.Resume(Choices{}, nil) != nil || plain.Program.Name != "plain" {
		t.Errorf("got %+v", plain)
	}
	_, err = plain.Command(Choices{}, nil, "big", variables(nil))
	refused(t, err, "cannot choose a model")
}

func TestAnEntryChangesOnlyWhatItGivesOfABuiltInPreset(t *testing.T) {
	catalog, err := readAgents(t, `{"codex": {
		"tiers": {"deep": ["--think"]}, "env": {"A": "b"}, "write": {"/etc/codex/config.toml": {"features": {"undo": true}, "analytics": null}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	changed := catalog.Named("codex")
	args, env, files := given(t, changed, Choices{})
	usualArgs, usualEnv, usualFiles := given(t, preset(t, "codex"), Choices{})
	if args != usualArgs || env != "A=b" || changed.tierArgs["deep"][0] != "--think" || len(changed.tierArgs["fast"]) == 0 {
		t.Errorf("got %s, %s and %q", args, env, changed.tierArgs)
	}
	if !strings.Contains(files, "undo = true") || !strings.Contains(files, "plugins = false") || strings.Contains(files, "analytics") {
		t.Errorf("got\n%s", files)
	}
	if usualEnv != "" || strings.Contains(usualFiles, "undo") {
		t.Error("the built-in preset was changed too")
	}
}

func TestAMistakeInAPresetIsNamedWithItsLineAndKey(t *testing.T) {
	for agents, want := range map[string]string{
		`[]`:                           "agents: must be an object",
		`{"My Agent": {}}`:             "lower-case",
		`{"a": 1}`:                     "agents.a: must be an object",
		`{"a": {"arg": []}}`:           "agents.a.arg: unknown key",
		`{"a": {"args": "-x"}}`:        "agents.a.args: must be a list",
		`{"a": {"args": ["{model}"]}}`: "unknown field {model}",
		`{"a": {"args": ["\u0000"]}}`:  "NUL",
		`{"a": {"resume": ["-r"]}}`:    "agents.a.resume: none of these arguments has {session}",

		`{"a": {"tiers": {"slow": []}}}`:                         "agents.a.tiers.slow: unknown key",
		`{"a": {"env": {"A=": "b"}}}`:                            "not the name of a variable",
		`{"a": {"env": {"A": 1}}}`:                               "agents.a.env.A: must be a string",
		`{"a": {"write": {"~/../x": ""}}}`:                       "beneath ~/ or /etc/",
		`{"a": {"write": {"/workspace/x": ""}}}`:                 "beneath ~/ or /etc/",
		`{"a": {"write": {"~/x": {"y": ["{z}"]}}}}`:              "unknown field {z}",
		`{"a": {"program": {"name": "../x"}}}`:                   "agents.a.program.name",
		`{"a": {"program": {"native": "["}}}`:                    "agents.a.program.native",
		`{"a": {"program": {"helpers": [".."]}}}`:                "agents.a.program.helpers",
		`{"a": {"providers": [{"keys": [{"n": 1}]}]}}`:           "unknown key",
		`{"a": {"output": [{"if": {"a": {"b": 1}}}]}}`:           "must be a string, a number",
		`{"a": {"output": [{"each": "a"}]}}`:                     `needs rules under "then"`,
		`{"codex": {"write": {"/etc/codex/config.toml": null}}}`: "no file in /etc",
	} {
		_, err := readAgents(t, agents)
		refused(t, err, "config.json:2", want)
	}
}
