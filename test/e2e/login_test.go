package e2e

import "testing"

// The image's login files reset the PATH, as Debian's do, and then add a directory, as conda's do.
func TestLoginShellKeepsThePath(t *testing.T) {
	const probe = `#!/bin/sh -ex
for shell in 'sh -l' 'bash -l' 'env -i /bin/bash -l'; do
	test "$($shell -c 'sh -lc "tool; awk; command -v git"' | xargs)" = "mounted conda /opt/laneward/bin/git"
done
test "$(PATH=/workspace/venv:$PATH bash -lc tool)" = venv
`
	w := newWorld(t, "probe", probe, "venv/tool", "#!/bin/sh\necho venv\n")
	w.write("../conda.sh", "PATH=/opt/conda:$PATH\n", "../conda/tool", "#!/bin/sh\necho conda\n", "../conda/awk", "#!/bin/sh\necho conda\n",
		"../tool/bin/tool", "#!/bin/sh\necho mounted\n")
	w.configure(`{"checks": {"lane": [{"name": "probe", "command": ["./probe"]}]}}`)
	w.completed(w.run("a", "./probe; echo b >> src/a.txt", "--own", "src",
		"--mount", "../tool:/opt/toolchains/tool", "--mount", "../conda:/opt/conda", "--mount", "../conda.sh:/etc/profile.d/conda.sh"))
}
