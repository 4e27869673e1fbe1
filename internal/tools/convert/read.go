package convert

import (
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
)

// readPage returns a part of a page's text, with its title and its address.
func (w *worker) readPage(r job.Request, part job.Page) (string, error) {
	resp, err := w.fetch(r)
	if err != nil {
		return "", err
	}
	from := source{URL: resp.url, ContentType: resp.contentType, Links: part.Links}
	page, err := w.step("cannot read the page", func() (document, error) { return from.read(resp.body.Data) })
	if failure := resp.statusError(); failure != nil {
		return fmt.Sprintf("%.500s", page.Text), failure
	} else if err != nil {
		return "", err
	}

	text := []rune(page.Text)
	start := part.Start
	if start > 0 && start >= len(text) {
		return "", fmt.Errorf("start_char is past the end of the page, which has %d characters", len(text))
	}
	end := min(start+part.Count, len(text))
	var b strings.Builder
	if page.Title != "" {
		fmt.Fprintf(&b, "Title: %.300s\n", page.Title)
	}
	fmt.Fprintf(&b, "Source: %s\n\n%s", resp.url, string(text[start:end]))
	switch {
	case len(text) == 0:
		b.WriteString("[The page has no text. It may need JavaScript.]")
	case end < len(text):
		fmt.Fprintf(&b, "\n\n[Characters %d to %d of %d. To read on, call again with start_char=%[2]d.]", start, end, len(text))
	}
	if resp.body.Cut || page.Cut {
		b.WriteString(job.CutNotice)
	}
	return b.String(), nil
}
