package hub

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualHasEveryRoute(t *testing.T) {
	manual, err := os.ReadFile("../../docs/hub.md")
	if err != nil {
		t.Fatal(err)
	}
	for pattern := range new(Hub).routes() {
		if route := strings.ReplaceAll(pattern, "{id}", "ID"); !strings.Contains(string(manual), "`"+route+"`") {
			t.Errorf("docs/hub.md lacks %s", route)
		}
	}
}
