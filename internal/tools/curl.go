package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/laneward/laneward/internal/tools/job"
)

func curlRequest() Tool {
	return Tool{
		Name:        "curl_request",
		Description: "Make an HTTP request to an allowed host, and return the body. To read a web page, use read_url.",
		Parameters: []Parameter{
			urlParameter,
			{Name: "method", Type: "string", defaultValue: "GET", choices: []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}, Description: "HEAD returns the headers."},
			{Name: "headers", Type: "object", elementSchema: object{"type": "string"}, Description: "Request headers, by name."},
			{Name: "data", Type: "string", Description: "The request's body, sent as it stands. It never names a file."},
			{Name: "follow_redirects", Type: "boolean", defaultValue: true, Description: "Each hop must be allowed too."},
			timeoutParameter,
			{Name: "pipe", Type: "string", Description: "A jq filter for a JSON body, such as .items[0].name"},
		},
		run: runCurl,
	}
}

func runCurl(ctx context.Context, h *Host, args Arguments) (string, error) {
	given, _ := args["headers"].(object)
	headers, err := headerLines(given)
	if err != nil {
		return "", err
	}
	url, err := h.checkURL(args.text("method"), args.text("url"))
	if err != nil {
		return "", err
	}
	return h.runJob(ctx, job.Job{
		Request: job.Request{
			URL: url, Method: args.text("method"), Headers: headers, Data: args.text("data"),
			Follow: args.flag("follow_redirects"), Seconds: args.number("timeout"),
		},
		Filter: strings.TrimSpace(args.text("pipe")),
	})
}

// headerLines formats headers for curl's --header. It refuses a name that curl would
// treat as a file, and a value that would inject another header.
func headerLines(headers object) (lines []string, _ error) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value, isText := headers[name].(string)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("headers: %.64q is not the name of a header", name)
		case !isText || !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("headers: the value of %.64s must be a string of one line", name)
		case strings.TrimSpace(value) == "":
			lines = append(lines, name+";") // curl's syntax for an empty value; "name:" would omit the header
		default:
			lines = append(lines, name+": "+value)
		}
	}
	return lines, nil
}
