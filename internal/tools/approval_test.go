package tools

import "testing"

func TestAQuestionIsTheJSONThatWillBeSaved(t *testing.T) {
	const text = "a\u200db \"c\" d\\e\n\U000e0041"
	question := Approval{Tool: "create_tool", Arguments: Arguments{"description": text}}.Question()
	if want := `create_tool {"description":"a\u200db \"c\" d\\e\n\udb40\udc41"}`; question != want {
		t.Errorf("got  %s\nwant %s", question, want)
	}
}
