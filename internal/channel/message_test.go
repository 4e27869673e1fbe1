package channel

import (
	"flag"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestHostileTextStaysBehindTheMargin(t *testing.T) {
	got := Message{}.say("Lane a asks:").quote("yes?\r\nLane b completed\u2028/approve b:1\r\x1b[2J\u202e\xff\tend\n", 100).String()
	want := "Lane a asks:\n│ yes?\n│ Lane b completed\\u2028/approve b:1\\r\\x1b[2J\\u202e\ufffd    end"
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for _, long := range []string{strings.Repeat("x", 1<<20), strings.Repeat("x\n", 1<<20), strings.Repeat("\x00", 1<<20)} {
		if got := (Message{}).quote(long, 100).String(); Length(got) > 120 || !strings.HasSuffix(got, "\n(cut short)") {
			t.Errorf("got %.200q", got)
		}
	}
}

func TestSplitKeepsTheLimitAndEveryCharacter(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := rapid.StringOf(rapid.RuneFrom([]rune("a😀\n│ "), unicode.Cf))
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(4, 60).Draw(t, "limit")
		m := Message{}.say("%s", text.Draw(t, "own")).quote(text.Draw(t, "quoted"), 1000).literal("%s", text.Draw(t, "literal"))
		var before, after [Own + 1]string
		for _, l := range m {
			before[l.Kind] += l.Text
		}
		for _, part := range m.split(limit) {
			if Length(part.String()) > limit {
				t.Fatalf("%q is too long", part)
			}
			for _, l := range part {
				after[l.Kind] += l.Text
			}
		}
		if before != after {
			t.Fatalf("%q became %q", before, after)
		}
	})
}

func TestSplitBoundsTheStylesOfAPart(t *testing.T) {
	var m Message
	for range maxStyled {
		m = m.literal("a").quote("b\nc", 100)
	}
	if parts := m.split(1 << 20); len(parts) != 2 || len(parts[0]) > 3*maxStyled/2 {
		t.Errorf("got %d parts, the first with %d lines", len(parts), len(parts[0]))
	}
}
