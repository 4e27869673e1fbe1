package agent

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func preset(t testing.TB, name string) *Preset {
	t.Helper()
	p, err := Catalog{}.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// refused fails the test unless err is bad input whose message and hint hold every one of wanted.
func refused(t *testing.T, err error, wanted ...string) {
	t.Helper()
	if !fault.IsInput(err) {
		t.Fatalf("got %v, want bad input", err)
	}
	for _, want := range wanted {
		if said := err.Error() + "\n" + fault.HintOf(err); !strings.Contains(said, want) {
			t.Errorf("%q is missing from: %s", want, said)
		}
	}
}

func variables(m map[string]string) func(string) string {
	return func(name string) string { return m[name] }
}

func TestLookup(t *testing.T) {
	if name := preset(t, "Claude").Name; name != "claude" {
		t.Errorf("got %q", name)
	}
	_, err := Catalog{}.Lookup("cluade")
	refused(t, err, `"cluade"`, "claude, codex")
}

func TestCommandSelectsTheModel(t *testing.T) {
	mine := map[string]string{"LANEWARD_MODEL_DEEP": "big", "LANEWARD_MODEL_BALANCED": "usual\r"}
	for _, tt := range []struct {
		agent, model string
		env          map[string]string
		want         []string
	}{
		{"claude", "", nil, nil},
		{"claude", "fast", mine, []string{"--model=haiku"}},
		{"claude", "Deep", nil, []string{"--model=opus"}},
		{"claude", "deep", mine, []string{"--model=big"}},
		{"claude", "", mine, []string{"--model=usual"}},
		{"claude", "--help me", nil, []string{"--model=--help me"}},
		{"codex", "deep", nil, []string{"--config=model_reasoning_effort=high"}},
		{"codex", "deep", mine, []string{"--model=big"}},
		{"codex", "Some-Name", mine, []string{"--model=Some-Name"}},
	} {
		p := preset(t, tt.agent)
		got, err := p.Command(Choices{}, []string{"/bin/x"}, tt.model, variables(tt.env))
		want := slices.Concat([]string{"/bin/x"}, p.settings(Choices{}).args, tt.want)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s with %q: got %q, want %q", tt.agent, tt.model, got, want)
		}
	}
}

func TestAModelWithoutAKnownProvider(t *testing.T) {
	for _, model := range []string{"sonnet", "other/model"} {
		_, err := preset(t, "opencode").Command(Choices{}, nil, model, variables(nil))
		refused(t, err, model, "anthropic/, openai/, google/")
	}
}

func TestRaw(t *testing.T) {
	env := variables(map[string]string{"LANEWARD_MODEL_FAST": "small"})
	for _, tt := range []struct {
		template, bin, model string
		want                 []string
	}{
		{`["{bin}", "--in={worktree}/x", "{model}"]`, "my agent", "fast", []string{"my agent", "--in=/workspace/x", "small"}},
		{`["a", "{model}", "{other}", ""]`, "b", "{bin} $(x)", []string{"a", "{bin} $(x)", "{other}", ""}},
		{`["a"]`, "", "deep", []string{"a"}},
	} {
		if got, err := CommandFromTemplate(tt.template, tt.bin, tt.model, env); err != nil || !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q, %v; want %q", tt.template, got, err, tt.want)
		}
	}
	for _, tt := range []struct{ template, model, want string }{
		{`my-agent --go`, "", "JSON list"},
		{`[]`, "", "JSON list"},
		{`[""]`, "", "JSON list"},
		{`["a", 1]`, "", "JSON list"},
		{`["{bin}"]`, "", "LANEWARD_AGENT_BIN"},
		{`["a", "{model}"]`, "deep", "LANEWARD_MODEL_DEEP"},
		{`["a", "{model}"]`, "", "LANEWARD_MODEL_BALANCED"},
		{`["a", "{model}"]`, "--help", "as an option"},
	} {
		_, err := CommandFromTemplate(tt.template, "", tt.model, env)
		refused(t, err, tt.want)
	}
}
