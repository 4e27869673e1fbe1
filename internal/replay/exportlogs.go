package replay

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/replay/bundle"
)

// addLogs adds the lane's logs as they were at its verdict, and notes in the record which hosts the lane asked for.
func (e *exporter) addLogs() (err error) {
	paths, marks := logs.Of(e.lane), e.lane.Verdict.Marks
	if err := e.addLog(bundle.OutputLog, paths.Output(), marks.Output); err != nil {
		return err
	}
	if err := e.addLog(bundle.GuardLog, paths.Guard(), marks.Guard); err != nil {
		return err
	}
	if err := e.addLog(bundle.NetLog, paths.Net(), marks.Net); err != nil {
		return err
	}
	if e.record.Contacted, err = e.redactedHosts(0); err != nil {
		return err
	}
	e.record.ContactedWhileJudging, err = e.redactedHosts(marks.Judging)
	return err
}

// addLog adds a log up to the offset end, redacted. Of a log that is too long it keeps the last whole lines.
func (e *exporter) addLog(part bundle.Part, path string, end int64) error {
	// Read more than is kept, so that a secret is redacted before the cut can split it.
	data, err := logs.Read(path, max(0, end-2*bundle.MaxLog), end)
	if err != nil {
		return err
	}
	if part == bundle.NetLog {
		data = withoutRequests(data)
	}
	text := e.redactor.redact(string(data))
	if len(text) > bundle.MaxLog {
		_, text, _ = strings.Cut(text[len(text)-bundle.MaxLog:], "\n")
	}
	return e.parts.Put(part, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// withoutRequests takes the refused methods and paths out of a network log. A lane can put
// anything there, in a spelling that the redactor does not know. Lines that were cut are dropped.
func withoutRequests(log []byte) []byte {
	var kept bytes.Buffer
	for line := range bytes.Lines(log) {
		var fields map[string]json.RawMessage
		if json.Unmarshal(line, &fields) != nil {
			continue
		}
		delete(fields, "method")
		delete(fields, "path")
		delete(fields, "entry")
		_ = json.NewEncoder(&kept).Encode(fields) // what was decoded can be encoded
	}
	return kept.Bytes()
}

// redactedHosts is contactedHosts for the record. An agent can put a secret into a host's name.
func (e *exporter) redactedHosts(from int64) ([]string, error) {
	hosts, err := contactedHosts(e.lane, from)
	for i, host := range hosts {
		hosts[i] = e.redactor.redact(host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), err
}
