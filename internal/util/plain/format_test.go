package plain

import (
	"os/exec"
	"testing"
)

func TestAShellReadsAWordAsItStands(t *testing.T) {
	for _, text := range []string{"src/a.go", "", "it's", "a b", "$(id)", "`id`", `a\'b`, "*", "~", "a;b", "a\nb", "ü"} {
		out, err := exec.Command("sh", "-c", "printf '[%s]' "+ShellWord(text)).Output()
		if string(out) != "["+text+"]" {
			t.Errorf("%q came back as %s: %v", text, out, err)
		}
	}
}
