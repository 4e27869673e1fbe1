// Package columns lays text out as a table, and narrows that to fit a terminal.
package columns

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// columnGap is the number of spaces between two columns.
const columnGap = 2

// A Table is text in columns. Its methods name a column by its heading, and ignore one that is not there.
type Table struct {
	// Rows all have the same length. The first has the headings. No cell may hold a control character.
	Rows         [][]string
	RightAligned []string
}

func (t *Table) column(heading string) int { return slices.Index(t.Rows[0], heading) }

func (t *Table) drop(heading string) {
	if column := t.column(heading); column >= 0 {
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
}

// DropIfBlank drops each of those columns that has nothing but "" or "-" beneath its heading.
func (t *Table) DropIfBlank(headings ...string) {
	for _, heading := range headings {
		column := t.column(heading)
		isFilled := func(row []string) bool { return row[column] != "" && row[column] != "-" }
		if column >= 0 && !slices.ContainsFunc(t.Rows[1:], isFilled) {
			t.drop(heading)
		}
	}
}

// Fit narrows the table towards width. It shortens the cells of the column elastic, and if
// too little would be left of those, it first drops the columns in spare, in that order.
func (t *Table) Fit(width int, elastic string, spare ...string) {
	const least = 12
	room := func() int { return width - t.width() + t.widths()[t.column(elastic)] }
	for _, heading := range spare {
		if t.width() > width && room() < least {
			t.drop(heading)
		}
	}
	column, most := t.column(elastic), max(room(), least)
	for _, row := range t.Rows {
		row[column] = Shorten(row[column], most)
	}
}

func (t *Table) widths() []int {
	widths := make([]int, len(t.Rows[0]))
	for _, row := range t.Rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	return widths
}

func (t *Table) width() int {
	total := -columnGap
	for _, width := range t.widths() {
		total += width + columnGap
	}
	return total
}

// Lines returns the rows as text, with the columns aligned.
func (t *Table) Lines() []string {
	widths := t.widths()
	lines := make([]string, 0, len(t.Rows))
	for _, row := range t.Rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			left, right := cell, padding
			if slices.Contains(t.RightAligned, t.Rows[0][i]) {
				left, right = padding, cell
			}
			line.WriteString(left)
			line.WriteString(right)
			line.WriteString(strings.Repeat(" ", columnGap))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return lines
}

// Shorten cuts text to at most that many characters, the last of which then shows the cut.
func Shorten(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s…", most-1, text)
}
