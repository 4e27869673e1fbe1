package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// timedInstall prints how long `npm ci` takes, in nanoseconds. Its cache starts empty.
const timedInstall = `cd "$(mktemp -d)"; cp /mnt/project/* .
	began=$(date +%s%N)
	node /mnt/npm/bin/npm-cli.js ci --cache "$(mktemp -d)" --no-update-notifier --no-fund >&2
	echo $(($(date +%s%N) - began))`

// coldInstall compares the read-only preset, for which the gate ends TLS, with a tunnel.
func coldInstall(r *rig) error {
	project, err := newNPMProject(npmShape{packages: 400, files: 13, lines: 500})
	if err != nil {
		return err
	}
	if err := writeFiles(r.path("project"), project.manifests); err != nil {
		return err
	}
	registry := r.origin.serveTLS(project.serve)
	defer registry.Close()
	flags, err := nodeMounts()
	if err != nil {
		return err
	}
	flags = append(flags, "--mount", r.path("project")+":/mnt/project",
		"--allow", "@npm", "--map-host", npmName+":443="+registry.Listener.Addr().String())
	readOnly, readOnlyErr := r.addLane(fewFiles, flags...)
	tunnelled, tunnelErr := r.addLane(fewFiles, slices.Concat(flags, []string{"--allow", npmName})...)
	if err := errors.Join(readOnlyErr, tunnelErr); err != nil {
		return err
	}

	m, err := race(9,
		contender{"through @npm", func() (time.Duration, error) { return probed(readOnly("sh", "-ec", timedInstall)) }},
		contender{"through a tunnel", func() (time.Duration, error) { return probed(tunnelled("sh", "-ec", timedInstall)) }})
	if err != nil {
		return err
	}
	var size int64
	for _, tarball := range project.tarballs {
		size += int64(len(tarball))
	}
	show("the download", "%d packages, %s", len(project.tarballs), megabytes(size))
	verdict(ratio(m[0], m[1]) <= 1.15, "%.2f of the tunnel's time; the target is at most 1.15", ratio(m[0], m[1]))
	return nil
}

// nodeMounts returns the flags that lend a lane this machine's node, and its npm as /mnt/npm.
func nodeMounts() ([]string, error) {
	node, nodeErr := exec.LookPath("node")
	npm, npmErr := exec.LookPath("npm")
	if err := errors.Join(nodeErr, npmErr); err != nil {
		return nil, err
	}
	cli, err := filepath.EvalSymlinks(npm)
	return []string{"--mount", node + ":/opt/toolchains/node/bin/node", "--mount", filepath.Dir(filepath.Dir(cli)) + ":/mnt/npm"}, err
}
