package image

import (
	"slices"
	"testing"
)

func TestShortNames(t *testing.T) {
	const text = "ARG VARIANT=\"20\"\r\nARG OWNER=someone\r\n# FROM comment\r\nfrom --platform=linux/amd64 node:${VARIANT} AS Build\r\nARG VARIANT\r\n" +
		"FROM build\nFROM scratch\nFROM $OWNER/tool:${TAG:-1}\nFROM example.test/a\nFROM localhost/b\n"
	got := shortNames(text, map[string]string{"OWNER": "ours"})
	if want := []string{"node:20", "ours/tool:1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
