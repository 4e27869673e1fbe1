package tools

import (
	"context"
	"io"
	"strings"
	"testing"
)

// The container may be in the hands of a page that it has read.
func TestAnyAnswerOfTheContainerIsBounded(t *testing.T) {
	r := newFixture(t, nil)
	answer := func(text string) {
		r.Run = func(_ context.Context, c Command) (int, error) {
			_, _ = io.WriteString(c.Stdout, text) // it fails past the limit
			return 0, nil
		}
	}
	answer(`{"Step": "a"}` + "\n{}\n{not parsed\n")
	if got := r.mustSucceed("read_url", Arguments{"url": r.url}); got != "{not parsed\n" {
		t.Errorf("got %q", got)
	}
	long := strings.Repeat("x", maxReport/2)
	for _, text := range []string{
		"", "<html>", `{"Step": "` + long + `"}`, `{"Error": "` + long + `"}`, `{"Other": "` + long + long + `"}`,
		"{}\n" + strings.Repeat("x", maxAnswer),
	} {
		answer(text)
		if got := r.call("read_url", Arguments{"url": r.url}); got.Success || len(got.Text()) > 2000 {
			t.Errorf("%.20q gave %d bytes: %.100s", text, len(got.Text()), got.Text())
		}
	}
}
