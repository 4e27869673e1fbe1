package tools

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
)

const (
	// maxReport bounds a line of JSON from the container. It has room for a long URL.
	maxReport = 512 << 10
	// maxAnswer bounds all that a job prints: its reports, a heading and the text.
	maxAnswer = job.MaxOutput + 2*maxReport
)

// runJob has the container make a request and read the reply. The text comes back
// finished, and is passed on unread.
func (h *Host) runJob(ctx context.Context, j job.Job) (string, error) {
	var stdin bytes.Buffer
	if err := gob.NewEncoder(&stdin).Encode(j); err != nil {
		return "", err
	}
	command := Command{Laneward: true, Argv: []string{job.Command}, Env: job.Env, Stdin: &stdin, Timeout: j.Timeout()}
	out, err := h.capture(ctx, command, maxAnswer)
	if err != nil {
		return "", err
	}
	report, text, finished := splitAnswer(out.stdout.Data)
	if !finished || out.code != 0 || out.stdout.Cut {
		return "", deathError(report.Step, out)
	}
	if report.Forbidden != "" {
		if refusal, _ := h.Check("", report.Forbidden); refusal != nil { // a redirect may have changed the method
			return "", fmt.Errorf("the request was redirected, and %w", refusal)
		}
	}
	if report.Error == "" {
		return string(text), nil
	}
	err = fmt.Errorf("%.2000s", report.Error)
	if report.ServerBroken {
		err = h.Search.notWorking(err)
	}
	return string(text), err
}

// splitAnswer returns the report that ends a job, and the text after it. If there is
// none, it returns the last report of a step.
func splitAnswer(answer []byte) (last job.Report, text []byte, finished bool) {
	for {
		line, rest, _ := bytes.Cut(answer, []byte("\n"))
		var report job.Report
		if len(line) > maxReport || json.Unmarshal(line, &report) != nil {
			return last, nil, false
		}
		if report.Step == "" {
			return report, rest, true
		}
		last, answer = report, rest
	}
}

// deathError says why a job ended with no result. A program that runs out of memory
// cannot report that, so the only sign is the Go runtime's crash message.
func deathError(step string, out commandOutput) error {
	mentions := func(words string) bool { return strings.Contains(out.stderr, words) }
	reason := fmt.Sprintf("the conversion failed: exit status %d: %.200s", out.code, out.stderr)
	if mentions("memory") || mentions("address space") || mentions("stack overflow") {
		reason = "it was stopped at 1 GiB of memory"
	}
	if step == "" {
		return errors.New(reason)
	}
	return fmt.Errorf("%.100s: %s", step, reason)
}
