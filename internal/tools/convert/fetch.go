package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
)

// A response is the last reply that curl got, after any redirects.
type response struct {
	status int
	// location is where a redirect that was not followed leads.
	url, location, contentType string
	body                       *job.Head
}

// An unreachableError says that a request got no answer.
type unreachableError string

func (u unreachableError) Error() string { return string(u) }

// writeOutFormat makes curl print five values on stderr, one per line, after the
// headers and any error message.
const writeOutFormat = `%{stderr}\n%{http_code}\n%{http_connect}\n%{url_effective}\n%{redirect_url}\n%{content_type}`

// curlArgv returns curl's command line. Every value from the caller is the argument of an
// option, so none can become an option itself. The data goes on stdin, where a leading
// @ does not name a file.
func curlArgv(r job.Request) []string {
	argv := []string{
		"curl", "--disable", "--silent", "--show-error", "--globoff", "--compressed",
		"--proto", "=http,https", "--proto-redir", "=http,https", "--max-time", strconv.Itoa(r.Seconds),
		"--dump-header", "/dev/stderr", "--write-out", writeOutFormat, "--url", r.URL,
	}
	if r.Follow {
		argv = append(argv, "--location", "--max-redirs", "10")
	}
	for _, header := range r.Headers {
		argv = append(argv, "--header", header)
	}
	switch method := cmp.Or(r.Method, http.MethodGet); {
	case method == http.MethodHead:
		return append(argv, "--head")
	case method == http.MethodGet && r.Data == "":
		return argv
	case method == http.MethodPost: // without --request, so that a redirect can turn it into a GET
		return append(argv, "--data-binary", "@-")
	case r.Data != "":
		return append(argv, "--data-binary", "@-", "--request", method)
	default:
		return append(argv, "--request", method)
	}
}

// fetch makes a request with curl. The gate checks it, and each redirect.
func (w *worker) fetch(r job.Request) (*response, error) {
	body := &job.Head{Limit: job.MaxOutput}
	code, stderr, err := runCurl(r, body)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(stderr, "\n")
	if len(lines) < 6 {
		return nil, fmt.Errorf("curl exited with code %d: %.500s", code, strings.TrimSpace(stderr))
	}
	messages := lines[:len(lines)-5]
	values := lines[len(lines)-5:] // as in writeOutFormat
	resp := &response{url: values[2], location: values[3], contentType: values[4], body: body}
	resp.status, _ = strconv.Atoi(values[0]) // zero, if nothing answered
	connectStatus, _ := strconv.Atoi(values[1])

	if resp.status == http.StatusForbidden || connectStatus == http.StatusForbidden {
		w.report.Forbidden = resp.url
	}
	switch {
	case connectStatus >= http.StatusBadRequest: // the gate puts the reason in its status line
		return nil, unreachableError(lastLine(messages, fmt.Sprintf("HTTP/1.1 %d ", connectStatus)))
	case code != 0 && !body.Cut:
		return nil, unreachableError("the request failed: " + lastLine(messages, "curl: "))
	}
	return resp, nil
}

// runCurl returns curl's exit code, and the end of its stderr.
func runCurl(r job.Request, body *job.Head) (code int, stderr string, _ error) {
	ctx, cancel := context.WithTimeout(context.Background(), r.Timeout())
	defer cancel()
	var messages job.Tail
	argv := curlArgv(r)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(r.Data), body, &messages
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return 0, "", fmt.Errorf("curl was stopped after %s", r.Timeout())
	case cmd.ProcessState == nil: // it did not start
		return 0, "", err
	}
	return cmd.ProcessState.ExitCode(), messages.String(), nil
}

// lastLine returns what follows prefix on the last line that starts with it.
func lastLine(lines []string, prefix string) string {
	found := "no reason was given"
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			found = fmt.Sprintf("%.500s", strings.TrimSpace(rest))
		}
	}
	return found
}

// statusError returns an error for a status of 400 or above.
func (r *response) statusError() error {
	if r.status < http.StatusBadRequest {
		return nil
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status))))
}
