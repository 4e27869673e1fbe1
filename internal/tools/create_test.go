package tools

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/laneward/laneward/internal/tools/job"
)

func greeter(changes Arguments) Arguments {
	args := Arguments{
		"name": "greet", "description": "Greets.", "command": []any{"echo", "{who}", "x{times}", "{other}"},
		"parameters": []any{object{"name": "who", "type": "string", "required": true}, object{"name": "times", "type": "integer"}},
	}
	maps.Copy(args, changes)
	return args
}

func TestACreatedToolWaitsAndThenWorks(t *testing.T) {
	r := newFixture(t, nil)
	set := r.set()
	result := set.Call(t.Context(), "create_tool", greeter(Arguments{"description": "Greets\u202e\n."}))
	if files, _ := os.ReadDir(r.Dir); result.Success || result.ApprovalID != r.asked[0].ID || len(files) > 0 {
		t.Fatalf("got %+v and the files %v", result, files)
	}
	contains(t, r.asked[0].Question(), `Greets\u202e`)
	if result := set.RunApproved(t.Context(), r.asked[0]); !result.Success {
		t.Fatal(result.Error)
	}
	contains(t, set.RunApproved(t.Context(), r.asked[0]).Error, "exists already")
	contains(t, set.Call(t.Context(), "greet", Arguments{"who": "x"}).Error, "there is no tool")

	if got := r.mustSucceed("greet", Arguments{"who": "$(id) {times}; a", "times": -2.0}); got != "$(id) {times}; a x-2 {other}\n" {
		t.Errorf("got %q", got)
	}
	r.ran = nil
	for _, who := range []string{"-e", "--help", "@x", "/etc/hostname", "../x", "a/../../x", "..", "~/x", " <x", "FILE:///x", "a\x00-e", "https://other.test/"} {
		r.mustFail("greet", Arguments{"who": who})
	}
	if len(r.ran) > 0 {
		t.Errorf("it ran %q", r.ran)
	}

	r.MayCreate = false
	contains(t, r.set().RunApproved(t.Context(), r.asked[0]).Error, "create_tool is off")
}

func TestNobodyIsAskedAboutABadTool(t *testing.T) {
	r := newFixture(t, nil)
	for want, changes := range map[string]Arguments{
		"name must be":        {"name": "../greet"},
		"built-in":            {"name": "read_url"},
		"one program":         {"command": []any{"{who}", "{times}"}},
		"the name of one":     {"command": []any{}},
		"does not use {who}":  {"command": []any{"echo", "{whom}"}},
		"choose an option":    {"command": []any{"echo", "--times={times}", "-n{who}"}},
		"cannot hold a JSON":  {"command": []any{"echo", 1.0}},
		"must be one of":      {"parameters": []any{object{"name": "who", "type": "file"}}},
		`unknown field "typ"`: {"parameters": []any{object{"name": "who", "typ": "string"}}},
		"too many":            {"description": strings.Repeat("x", maxQuestionBytes)},
	} {
		r.mustFail("create_tool", greeter(changes), want)
	}
	if len(r.asked) > 0 {
		t.Errorf("asked %v", r.asked)
	}
}

func TestABrokenFileHidesNoOtherTool(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"greet.json": "\ufeff" + strings.ReplaceAll(job.ReadableJSON(greeter(nil), " "), "\n", "\r\n"), "copy.json": job.ReadableJSON(greeter(nil), ""), "cut.json": "{", "notes.txt": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var warnings []string
	if found := loadSavedTools(dir, func(err error) { warnings = append(warnings, err.Error()) }); len(found) != 1 || len(warnings) != 2 {
		t.Fatalf("found %v, with the warnings %q", found, warnings)
	}
	contains(t, strings.Join(warnings, "\n"), "must be named greet.json", "cut.json")
}

func TestAValueKeepsToItsPlace(t *testing.T) {
	d := definition{
		Parameters: []Parameter{{Name: "a", Type: "string"}, {Name: "b", Type: "string"}},
		Command:    []string{"curl", "{a}{b}", "https://api.test/?q={a}"},
	}
	values := rapid.StringOfN(rapid.RuneFrom([]rune("-@/.&#? {}ab%é")), 0, 4, -1)
	property := rapid.Custom(func(t *rapid.T) Arguments { return Arguments{"a": values.Draw(t, "a"), "b": values.Draw(t, "b")} })
	for seed := range 2000 {
		args := property.Example(seed)
		argv, err := d.expand(args)
		if err != nil {
			continue
		}
		u, err := url.Parse(argv[2])
		if err != nil || u.Host != "api.test" || u.Query().Get("q") != args["a"] || argv[1] != args.text("a")+args.text("b") || strings.IndexAny(argv[1], "-@/") == 0 {
			t.Fatalf("%q gave %q", args, argv)
		}
	}
}
