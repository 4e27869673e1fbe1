package tools

import (
	"context"
	"net/http"

	"github.com/laneward/laneward/internal/tools/job"
)

func readURL() Tool {
	return Tool{
		Name:        "read_url",
		Description: "Read a web page of an allowed host as Markdown, a part at a time.",
		Parameters: []Parameter{
			urlParameter,
			{Name: "max_chars", Type: "integer", defaultValue: 8000.0, min: 1, max: job.MaxOutput, Description: "How many characters to return."},
			{Name: "start_char", Type: "integer", defaultValue: 0.0, max: job.MaxOutput, Description: "Where to start; each result names the next."},
			{Name: "include_links", Type: "boolean", defaultValue: false, Description: "Keep the addresses of links and images."},
			timeoutParameter,
		},
		run: runRead,
	}
}

func runRead(ctx context.Context, h *Host, args Arguments) (string, error) {
	url, err := h.checkURL(http.MethodGet, args.text("url"))
	if err != nil {
		return "", err
	}
	return h.runJob(ctx, job.Job{
		Request: job.Request{URL: url, Follow: true, Seconds: args.number("timeout"), Headers: []string{"Accept: text/html, text/*;q=0.9, */*;q=0.5"}},
		Page:    &job.Page{Start: args.number("start_char"), Count: args.number("max_chars"), Links: args.flag("include_links")},
	})
}
