package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const npmPackages = 400

// timedInstall prints how long `npm ci` takes, in nanoseconds. Its cache starts empty.
const timedInstall = `cd "$(mktemp -d)"; cp /mnt/project/* .
	began=$(date +%s%N)
	node /mnt/npm/bin/npm-cli.js ci --cache "$(mktemp -d)" --no-update-notifier --no-fund >&2
	echo $(($(date +%s%N) - began))`

// coldInstall compares the read-only preset, for which the gate ends TLS, with a tunnel.
func coldInstall(r *rig) error {
	tarballs, err := writeNPMProject(r.path("project"))
	if err != nil {
		return err
	}
	registry := r.origin.serveTLS(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(tarballs[req.URL.Path])))
		_, _ = w.Write(tarballs[req.URL.Path]) // npm checks what it gets
	})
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
	for _, tarball := range tarballs {
		size += int64(len(tarball))
	}
	show("the download", "%d packages, %s", len(tarballs), megabytes(size))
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

// writeNPMProject writes a package.json and its lock file into dir, and returns the
// dependencies' tarballs by the path of their URL.
func writeNPMProject(dir string) (map[string][]byte, error) {
	type object = map[string]any
	dependencies := object{}
	manifest := object{"name": "app", "dependencies": dependencies}
	locked := object{"": manifest}
	tarballs := map[string][]byte{}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range npmPackages {
		name := fmt.Sprint("package-", i)
		files := 2 + random.IntN(12)
		if i%40 == 0 {
			files = 300 // as in a real project, a few packages hold half of the files
		}
		tarball, err := npmTarball(name, files, random)
		if err != nil {
			return nil, err
		}
		path := fmt.Sprintf("/%s/-/%[1]s-1.0.0.tgz", name)
		sum := sha512.Sum512(tarball)
		tarballs[path] = tarball
		dependencies[name] = "1.0.0"
		locked["node_modules/"+name] = object{
			"version": "1.0.0", "resolved": "https://" + npmName + path, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		}
	}

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for name, content := range map[string]object{"package.json": manifest, "package-lock.json": {"lockfileVersion": 3, "packages": locked}} {
		text, _ := json.Marshal(content) // strings and numbers always encode
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			return nil, err
		}
	}
	return tarballs, nil
}

// npmTarball returns a package with that many source files, of 10 KB on average.
func npmTarball(name string, files int, random *rand.Rand) ([]byte, error) {
	var tarball bytes.Buffer
	compressor := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressor)
	for i := range 1 + files {
		path, text := "package.json", fmt.Appendf(nil, `{"name": %q, "version": "1.0.0"}`, name)
		if i > 0 {
			path, text = fmt.Sprintf("lib/file%d.js", i), sourceText(1+random.IntN(500), random)
		}
		if err := archive.WriteHeader(&tar.Header{Name: "package/" + path, Mode: 0o644, Size: int64(len(text))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(text); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	err := compressor.Close()
	return tarball.Bytes(), err
}
