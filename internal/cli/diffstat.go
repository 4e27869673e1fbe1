package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/diff"
)

// stat prints a row for each file, and then the totals. The counts come first, so
// that the columns line up whatever the names hold.
func (s screen) stat(stat *report.Stat) {
	if len(stat.Files) == 0 {
		return
	}
	addedWidth, deletedWidth := len(strconv.Itoa(stat.Added))+1, len(strconv.Itoa(stat.Deleted))+1
	for _, file := range stat.Files {
		added := s.count(green, "+", file.Added, addedWidth)
		deleted := s.count(red, "−", file.Deleted, deletedWidth)
		name := plain.Line(file.Path)
		if file.OldPath != "" {
			name = plain.Line(file.OldPath) + " → " + name
		}
		if remarks := remarksOn(file); len(remarks) > 0 {
			name += "  " + s.paint(dim, "("+strings.Join(remarks, ", ")+")")
		}
		fmt.Fprintf(s, "%s %s  %s\n", added, deleted, name)
	}
	fmt.Fprintf(s, "%s, +%d −%d\n", plain.Count(len(stat.Files), "file"), stat.Added, stat.Deleted)
}

// count returns n with its sign, aligned to the right of a column. For 0 the column is blank.
func (s screen) count(colour style, sign string, n, width int) string {
	if n == 0 {
		return strings.Repeat(" ", width)
	}
	return s.paint(colour, fmt.Sprintf("%*s", width, sign+strconv.Itoa(n)))
}

// remarksOn returns what a file's name and counts do not tell.
func remarksOn(file report.ChangedFile) (remarks []string) {
	switch {
	case file.Omitted == "placeholders":
		return []string{"left out: it has placeholders"}
	case file.Omitted != "":
		return []string{"left out: git refuses the path"}
	case file.Status == diff.Added && file.Test != "new": // "new test" says as much
		remarks = append(remarks, "new")
	case file.Status == diff.Deleted:
		remarks = append(remarks, "deleted")
	}
	if file.Test != "" {
		remarks = append(remarks, file.Test+" test")
	}
	if file.Old.Mode != "" && file.New.Mode != "" && file.Old.Mode != file.New.Mode {
		remarks = append(remarks, "mode "+file.Old.Mode+" → "+file.New.Mode)
	}
	if file.Binary {
		remarks = append(remarks, fmt.Sprintf("binary, %d → %d bytes", file.Old.Size, file.New.Size))
	}
	if file.Conflict {
		remarks = append(remarks, "had a conflict")
	}
	return remarks
}
