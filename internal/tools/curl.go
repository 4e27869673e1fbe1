package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/laneward/laneward/internal/tools/convert"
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
	filter := strings.TrimSpace(args.text("pipe"))
	var worker *convert.Worker
	if filter != "" {
		if worker, err = h.startConverter(args.text("url")); err != nil {
			return "", err
		}
		defer worker.Close()
		// Check the filter before the request, which may have side effects.
		if _, err := worker.JQ(ctx, filter, nil); err != nil {
			return "", fmt.Errorf("pipe: %w", err)
		}
	}
	resp, err := h.fetch(ctx, request{
		url: args.text("url"), method: args.text("method"), headers: headers, data: args.text("data"),
		follow: args.flag("follow_redirects"), seconds: args.number("timeout"),
	})
	switch {
	case err != nil:
		return "", err
	case resp.location != "":
		return fmt.Sprintf("HTTP %d, a redirect to %s\n\n%s", resp.status, resp.location, resp.body), nil
	case filter == "" || resp.statusError() != nil:
		return resp.body.String(), resp.statusError()
	case resp.body.cut:
		return "", errors.New("the body was cut at 10 MB, so pipe cannot read it")
	}
	text, err := worker.JQ(ctx, filter, resp.body.data)
	if err != nil {
		return "", fmt.Errorf("the request was made, but pipe failed: %w", err)
	}
	var out headBuffer
	_, _ = out.Write([]byte(text)) // if the text is cut, String adds a notice
	return out.String(), nil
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
