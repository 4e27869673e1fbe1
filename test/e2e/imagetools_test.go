package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestALaneHasTimeZonesUTF8AndSharedMemory(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "TZ=Asia/Tokyo", "LANG=de_DE.ISO-8859-1", "LC_ALL=en_GB.UTF-8")
	r := w.completed(w.run("a", `date +%z; locale charmap; psql --version; head -c 100M /dev/zero >/dev/shm/big`))
	w.contains(r.stderr, "+0900", "UTF-8")
	if strings.Contains(r.stderr, "locale") {
		t.Errorf("a program complained of the locale\n%s", r)
	}
}

func TestGlobalInstallsGoToHomeAndTheChecksGetOnlySetups(t *testing.T) {
	w := newWorld(t,
		"greet/package.json", `{"name": "greet", "version": "1.0.0", "bin": {"greet": "greet.sh"}}`,
		"greet/greet.sh", "#!/bin/sh\necho from setup\n",
		".laneward/project.json", `{"setup": [["node", "/opt/npm/bin/npm-cli.js", "install", "--global", "--offline", "--install-links", "./greet"]],
			"checks": {"lane": [{"name": "greet", "command": ["sh", "-c", "greet | grep setup"]}]}}`)
	r := w.completed(w.run("a", `greet; rm ~/.local/bin/greet
		for dir in go .cargo .local; do
			mkdir -p ~/$dir/bin; printf '#!/bin/sh\necho from %s\n' $dir >~/$dir/bin/greet; chmod +x ~/$dir/bin/greet
			env greet; mv ~/$dir/bin/greet ~/$dir/bin/git
		done
		cp ~/go/bin/git ~/go/bin/greet; git --version; echo b >src/a.txt`, append(w.withNode(), "--own", "src")...))
	w.contains(r.stderr, "from setup", "from go", "from .cargo", "from .local", "git version")
}

func TestAnImagesToolchainComesBeforeAMountedOne(t *testing.T) {
	w := newWorld(t)
	var flags []string
	for name, program := range map[string]string{"node": "node", "python": "python3", "go": "go"} {
		w.write("../"+name+"/bin/"+program, "#!/bin/sh\necho mounted "+program+"\n")
		flags = append(flags, "--mount", filepath.Join(w.dir, name)+":/opt/toolchains/"+name)
	}
	w.write("../image/tool", "#!/bin/sh\necho own ${0##*/}\n",
		"../image/Containerfile", "ARG FROM\nFROM $FROM AS tools\nCOPY tool /usr/local/bin/node\nCOPY tool /usr/bin/python3\nFROM scratch\n")
	w.configure(`{"image": {"containerfile": "` + filepath.Join(w.dir, "image/Containerfile") + `",
		"args": {"FROM": "localhost/laneward-base"}, "target": "tools"}}`)
	w.contains(w.completed(w.run("a", "node; python3; go", flags...)).stderr, "own node", "mounted python3", "mounted go")
}
