package e2e

import (
	"path/filepath"
	"testing"
)

func TestMountsBeneathHome(t *testing.T) {
	const probe = `#!/bin/sh -ex
test "$(cat ~/.m2/settings.xml ~/.config/tool/themes/dark)" = mirrordark
if echo x > ~/.m2/settings.xml; then exit 1; fi
touch ~/.m2/"$1" ~/.config/tool/"$1"
`
	w := newWorld(t, "probe", probe)
	w.write("../settings.xml", "mirror", "../themes/dark", "dark")
	w.configure(`{"install": [{"command": ["./probe", "installed"], "inputs": ["probe"]}], "setup": [["./probe", "set-up"]],
		"checks": {"lane": [{"name": "probe", "command": ["./probe", "checked"]}]}, "mounts": ["` + w.dir + `/themes:~/.config/tool/themes"]}`)
	r := w.completed(w.run("a", `./probe own; test -e ~/.m2/installed; echo b >> src/a.txt
		mv ~/.alone ~/moved; ln -s /workspace/src ~/.alone`,
		"--own", "src", "--mount", "../settings.xml:~/.m2/settings.xml", "--mount", "../settings.xml:/home/lane/.alone/file"))

	w.must(w.sh("a", `./probe again; test -e ~/.config/tool/own; test -s ~/.alone/file; test "$(ls src)" = a.txt`))
	if home := filepath.Join(r.Worktree, "../home"); !exists(home, ".m2/again") || exists(home, ".m2/settings.xml") || exists(home, ".config/tool/themes") {
		t.Error("want the lane's own files in its HOME, and no mount point")
	}
}
