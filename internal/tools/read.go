package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/tools/convert"
)

func readURL() Tool {
	return Tool{
		Name:        "read_url",
		Description: "Read a web page of an allowed host as Markdown, a part at a time.",
		Parameters: []Parameter{
			urlParameter,
			{Name: "max_chars", Type: "integer", defaultValue: 8000.0, min: 1, max: maxOutput, Description: "How many characters to return."},
			{Name: "start_char", Type: "integer", defaultValue: 0.0, max: maxOutput, Description: "Where to start; each result names the next."},
			{Name: "include_links", Type: "boolean", defaultValue: false, Description: "Keep the addresses of links and images."},
			timeoutParameter,
		},
		run: runRead,
	}
}

func runRead(ctx context.Context, h *Host, args Arguments) (string, error) {
	worker, err := h.startConverter(args.text("url")) // it starts up while the page downloads
	if err != nil {
		return "", err
	}
	defer worker.Close()
	resp, err := h.fetch(ctx, request{
		url: args.text("url"), follow: true, seconds: args.number("timeout"),
		headers: []string{"Accept: text/html, text/*;q=0.9, */*;q=0.5"},
	})
	if err != nil {
		return "", err
	}
	page, err := worker.Page(ctx, convert.Source{URL: resp.url, ContentType: resp.contentType, Links: args.flag("include_links")}, resp.body.data)
	if failure := resp.statusError(); failure != nil {
		return fmt.Sprintf("%.500s", page.Text), failure
	} else if err != nil {
		return "", err
	}

	text := []rune(page.Text)
	start := args.number("start_char")
	if start > 0 && start >= len(text) {
		return "", fmt.Errorf("start_char is past the end of the page, which has %d characters", len(text))
	}
	end := min(start+args.number("max_chars"), len(text))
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
	if resp.body.cut || page.Cut {
		b.WriteString(cutNotice)
	}
	return b.String(), nil
}
