package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"github.com/laneward/laneward/internal/tools/convert"
)

const maxURL = 16 << 10

var (
	urlParameter     = Parameter{Name: "url", Type: "string", Required: true, Description: "An http or https URL. No scheme means https."}
	timeoutParameter = Parameter{Name: "timeout", Type: "integer", defaultValue: 30.0, min: 1, max: 120, Description: "Seconds to wait."}

	// hasScheme tells "https:..." from "host:8080" by the character after the colon.
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:[^0-9]`)
)

// normalizeURL returns an http or https URL in a form that curl and the policy parse
// in the same way.
func normalizeURL(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	if !hasScheme.MatchString(raw) {
		raw = "https://" + raw
	}
	if len(raw) > maxURL {
		return "", errors.New("url is over 16 KiB")
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("url must be an http or https URL")
	}
	if host, err := idna.Lookup.ToASCII(u.Hostname()); err == nil { // a host that idna refuses, such as an IPv6 address, stays as it is
		u.Host = strings.Replace(u.Host, u.Hostname(), host, 1)
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u.String(), nil
}

// A request is one run of curl.
type request struct {
	url, method string
	headers     []string // from headerLines
	data        string
	follow      bool
	seconds     int
}

// A response is the last reply that curl got, after any redirects.
type response struct {
	status int
	// location is where a redirect that was not followed leads.
	url, location, contentType string
	body                       *headBuffer
}

// An unreachableError says that a request got no answer.
type unreachableError string

func (u unreachableError) Error() string { return string(u) }

// writeOutFormat makes curl print five values on stderr, one per line, after the
// headers and any error message.
const writeOutFormat = `%{stderr}\n%{http_code}\n%{http_connect}\n%{url_effective}\n%{redirect_url}\n%{content_type}`

// argv returns curl's command line. Every value from the caller is the argument of an
// option, so none can become an option itself. The data goes on stdin, where a leading
// @ does not name a file.
func (r request) argv() []string {
	argv := []string{
		"curl", "--disable", "--silent", "--show-error", "--globoff", "--compressed",
		"--proto", "=http,https", "--proto-redir", "=http,https", "--max-time", strconv.Itoa(r.seconds),
		"--dump-header", "/dev/stderr", "--write-out", writeOutFormat, "--url", r.url,
	}
	if r.follow {
		argv = append(argv, "--location", "--max-redirs", "10")
	}
	for _, header := range r.headers {
		argv = append(argv, "--header", header)
	}
	switch method := cmp.Or(r.method, http.MethodGet); {
	case method == http.MethodHead:
		return append(argv, "--head")
	case method == http.MethodGet && r.data == "":
		return argv
	case method == http.MethodPost: // without --request, so that a redirect can turn it into a GET
		return append(argv, "--data-binary", "@-")
	case r.data != "":
		return append(argv, "--data-binary", "@-", "--request", method)
	default:
		return append(argv, "--request", method)
	}
}

// fetch makes a request with curl, if the caller may reach its host. The gate checks
// each redirect.
func (h *Host) fetch(ctx context.Context, r request) (_ *response, err error) {
	if r.url, err = h.checkURL(r.url); err != nil {
		return nil, err
	}
	out, err := h.capture(ctx, r.argv(), strings.NewReader(r.data), time.Duration(r.seconds+5)*time.Second)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out.stderr, "\n")
	if len(lines) < 6 {
		return nil, fmt.Errorf("curl exited with code %d: %.500s", out.code, strings.TrimSpace(out.stderr))
	}
	messages := lines[:len(lines)-5]
	values := lines[len(lines)-5:] // as in writeOutFormat
	resp := &response{url: values[2], location: values[3], contentType: values[4], body: out.stdout}
	resp.status, _ = strconv.Atoi(values[0]) // zero, if nothing answered
	connectStatus, _ := strconv.Atoi(values[1])

	if resp.status == http.StatusForbidden || connectStatus == http.StatusForbidden {
		if refusal, _ := h.Check(resp.url); refusal != nil {
			return nil, fmt.Errorf("the request was redirected, and %w", refusal)
		}
	}
	switch {
	case connectStatus >= http.StatusBadRequest: // the gate puts the reason in its status line
		return nil, unreachableError(lastLine(messages, fmt.Sprintf("HTTP/1.1 %d ", connectStatus)))
	case out.code != 0 && !resp.body.cut:
		return nil, unreachableError("the request failed: " + lastLine(messages, "curl: "))
	}
	return resp, nil
}

// startConverter starts the process that will convert url's reply, if the caller may
// reach url.
func (h *Host) startConverter(url string) (*convert.Worker, error) {
	if _, err := h.checkURL(url); err != nil {
		return nil, err
	}
	return convert.Start()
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
