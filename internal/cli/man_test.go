package cli

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestManPage(t *testing.T) {
	app := new(invocation).app()
	app.Commands = append(app.Commands, &cli.Command{Name: "odd", Category: groupSetup, Usage: `.so \fB`, Description: "a\n'b"})
	var page strings.Builder
	if err := writeMan(&page, app); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`\fB\&laneward secret set\fR \fI\&NAME\fR`,
		".TP\n.B \\&\\-\\-allow DOMAIN\n\\&let the lane reach DOMAIN, or a part of it: GET,HEAD HOST/PATH/; may be repeated\n",
		"\n\\&.so \\efB\n.IP\n\\&a\n.br\n\\&\\(aqb\n",
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("%q is missing", want)
		}
	}
	if strings.Contains(page.String(), "__complete") {
		t.Error("a hidden command is listed")
	}
}
