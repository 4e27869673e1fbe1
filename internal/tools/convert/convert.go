// Package convert is the part of the network tools that runs in their container. It
// makes a request, and converts the reply into a tool's result: it runs jq filters,
// turns pages into Markdown and reads search results. Call Work.
//
// Everything that parses a reply belongs here, and no code calls it on the host.
package convert

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/signal"

	"github.com/laneward/laneward/internal/tools/job"
)

// Command is the argument with which this program must call Work.
const Command = job.Command

// maxText is one byte more than a tool returns, so that the tool can tell that the
// text was cut.
const maxText = job.MaxOutput + 1

// Work does the job that is on in, and answers on out as package job describes. It
// lowers the process's limits for good, so exit afterwards.
func Work(in io.Reader, out io.Writer) error {
	signal.Reset() // a call that is cancelled has nothing to clean up, and ends at once
	if err := limitResources(); err != nil {
		return err
	}
	var j job.Job
	if err := gob.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	w := worker{reports: json.NewEncoder(out)}
	text, err := w.do(j)
	if err != nil {
		w.report.Error = err.Error()
	}
	if err := w.reports.Encode(w.report); err != nil {
		return err
	}
	_, err = io.WriteString(out, text)
	return err
}

// A worker does one job.
type worker struct {
	reports *json.Encoder
	// report is the one that ends the job.
	report job.Report
}

// do may return text as well as an error, such as the body of a 404.
func (w *worker) do(j job.Job) (string, error) {
	switch {
	case j.Page != nil:
		return w.readPage(j.Request, *j.Page)
	case j.Search != nil:
		return w.search(j.Request, *j.Search)
	}
	return w.request(j.Request, j.Filter)
}

// step runs a parser that hostile input can make loop or use up the memory. However
// that fails, the error starts with what.
func (w *worker) step(what string, parse func() (document, error)) (document, error) {
	if err := w.reports.Encode(job.Report{Step: what}); err != nil {
		return document{}, err
	}
	doc, err := withinTime(job.MaxStepTime, parse)
	if err != nil {
		return document{}, fmt.Errorf("%s: %.500s", what, err.Error())
	}
	doc.Cut = len(doc.Text) >= maxText
	doc.Text = doc.Text[:min(len(doc.Text), maxText)]
	return doc, nil
}

// request returns the body of a reply, through a jq filter unless that is "".
func (w *worker) request(r job.Request, filter string) (string, error) {
	if filter != "" {
		// Check the filter before the request, which may have side effects.
		if _, err := w.jq("pipe", filter, nil); err != nil {
			return "", err
		}
	}
	resp, err := w.fetch(r)
	switch {
	case err != nil:
		return "", err
	case resp.location != "":
		return fmt.Sprintf("HTTP %d, a redirect to %s\n\n%s", resp.status, resp.location, resp.body), nil
	case filter == "" || resp.statusError() != nil:
		return resp.body.String(), resp.statusError()
	case resp.body.Cut:
		return "", errors.New("the body was cut at 10 MB, so pipe cannot read it")
	}
	return w.jq("the request was made, but pipe failed", filter, resp.body.Data)
}
