package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/laneward/laneward/internal/tools/job"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/textfile"
)

// jq applies a filter to each JSON value of body, and returns a line for each result.
// With no body it only checks the filter. An error starts with what.
func (w *worker) jq(what, filter string, body []byte) (string, error) {
	doc, err := w.step(what, func() (document, error) {
		text, err := applyFilter(filter, body)
		return document{Text: text}, err
	})
	return job.Clip(doc.Text), err
}

// shellCommand matches a filter that is written as a shell command, such as | jq -r
// '.name'.
var shellCommand = lazyregexp.New(`(?s)^(?:\|\s*)?jq\s+((?:-[rc]+\s+)*)(?:'(.*)'|"(.*)"|(.*))$`)

func applyFilter(text string, body []byte) (string, error) {
	raw := false
	if m := shellCommand.FindStringSubmatch(text); m != nil {
		raw = strings.Contains(m[1], "r")
		text = m[2] + m[3] + m[4] // only one of the three matched
	}
	query, err := gojq.Parse(text)
	if err != nil {
		return "", fmt.Errorf("that is not a jq filter: %w", err)
	}
	code, err := gojq.Compile(query) // without options, the filter cannot read the environment, modules or other input
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	values := json.NewDecoder(bytes.NewReader(textfile.TrimBOM(body)))
	values.UseNumber()
	for out.Len() <= maxText {
		var value any
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", fmt.Errorf("the body is not JSON; it starts %.80q", body)
		}
		if err := writeResults(&out, code.Run(value), raw); err != nil {
			return "", err
		}
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

// writeResults writes one line for each result. With raw, strings are not quoted, as
// with jq -r.
func writeResults(out *bytes.Buffer, results gojq.Iter, raw bool) error {
	for result, more := results.Next(); more && out.Len() <= maxText; result, more = results.Next() {
		if err, failed := result.(error); failed {
			return err
		}
		if text, ok := result.(string); ok && raw {
			out.WriteString(text)
		} else {
			line, _ := gojq.Marshal(result) // it accepts every value that a filter can produce
			out.Write(line)
		}
		out.WriteByte('\n')
	}
	return nil
}
