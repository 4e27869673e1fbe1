package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/laneward/laneward/internal/cli/columns"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/util/plain"
)

// usageTable prints a lane's tokens by attempt and model, with the cost of each attempt. usage may be nil.
func (s screen) usageTable(usage *report.Usage) {
	if usage == nil {
		return
	}
	rows := [][]string{{"attempt", "model", "input", "cached", "output", "agent's estimate"}}
	for _, attempt := range usage.Attempts {
		rows = append(rows, usageRows(attempt)...)
	}
	t := columns.Table{Rows: rows, RightAligned: []string{"input", "cached", "output", "agent's estimate"}}
	t.DropIfBlank("model", "input", "cached", "output", "agent's estimate")
	lines := t.Lines()
	fmt.Fprintf(s, "\n  %s\n", s.paint(dim, lines[0]))
	for _, line := range lines[1:] {
		fmt.Fprintln(s, " ", line)
	}
}

// usageRows returns a row for each model. The first also names the attempt, and has the cost of all of it.
func usageRows(attempt report.AttemptUsage) (rows [][]string) {
	for _, m := range attempt.Models {
		name := plain.Line(cmp.Or(m.Model, "unnamed"))
		rows = append(rows, []string{"", columns.Shorten(name, 48), grouped(m.Input), grouped(m.Cached), grouped(m.Output), ""})
	}
	if rows == nil {
		rows = [][]string{make([]string, 6)}
	}
	first := rows[0]
	first[0] = strconv.Itoa(attempt.Attempt)
	if attempt.Attempt == 0 {
		first[0] = "exec"
	}
	if attempt.CostUSD > 0 {
		first[5] = wording.Dollars(attempt.CostUSD)
	}
	return rows
}

// grouped writes a count with commas, as in 1,250,000.
func grouped(n int64) string {
	digits := []byte(strconv.FormatInt(n, 10))
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = slices.Insert(digits, at, ',')
	}
	return string(digits)
}

func describeBudget(budget *report.Budget) string {
	switch {
	case budget == nil:
		return ""
	case budget.Ceiling == budget.Tokens:
		return grouped(budget.Tokens) + " tokens"
	}
	return fmt.Sprintf("%s tokens at a time, granted up to %s", grouped(budget.Tokens), grouped(budget.Ceiling))
}

// describeAttempts counts a lane's attempts, and names those that resumed the agent's session.
func describeAttempts(count int, history []report.Step) string {
	var resumed []string
	for _, step := range history {
		if step.Attempt != nil && step.Attempt.Result.Resumed {
			resumed = append(resumed, strconv.Itoa(step.Attempt.Number))
		}
	}
	switch len(resumed) {
	case 0:
		return strconv.Itoa(count)
	case 1:
		return fmt.Sprintf("%d; attempt %s resumed the agent's session", count, resumed[0])
	}
	return fmt.Sprintf("%d; attempts %s resumed the agent's session", count, plain.Some(resumed))
}
