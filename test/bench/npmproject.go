package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
)

// An npmShape says how large a project's dependencies are.
type npmShape struct {
	packages int
	files    int // the most source files in an ordinary package
	lines    int // the most lines in a file, of 40 bytes each
}

// An npmProject is a generated project and the registry of its dependencies.
type npmProject struct {
	manifests map[string]string // package.json and its lock file
	tarballs  map[string][]byte // by the path of their URL
	files     int               // in all of the tarballs
}

func newNPMProject(shape npmShape) (*npmProject, error) {
	type object = map[string]any
	dependencies := object{}
	locked := object{"": object{"name": "app", "dependencies": dependencies}}
	p := &npmProject{manifests: map[string]string{}, tarballs: map[string][]byte{}}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range shape.packages {
		name := fmt.Sprint("package-", i)
		files := 2 + random.IntN(shape.files-1)
		if i%40 == 0 {
			files = 23 * shape.files // as in a real project, a few packages hold half of the files
		}
		tarball, err := npmTarball(name, files, shape.lines, random)
		if err != nil {
			return nil, err
		}
		path := fmt.Sprintf("/%s/-/%[1]s-1.0.0.tgz", name)
		sum := sha512.Sum512(tarball)
		p.tarballs[path] = tarball
		p.files += 1 + files
		dependencies[name] = "1.0.0"
		locked["node_modules/"+name] = object{
			"version": "1.0.0", "resolved": "https://" + npmName + path, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		}
	}
	for name, content := range map[string]object{
		"package.json":      {"name": "app", "scripts": object{"test": "node test.js"}, "dependencies": dependencies},
		"package-lock.json": {"lockfileVersion": 3, "packages": locked},
	} {
		text, _ := json.Marshal(content) // strings and numbers always encode
		p.manifests[name] = string(text)
	}
	return p, nil
}

// serve is the registry.
func (p *npmProject) serve(w http.ResponseWriter, req *http.Request) {
	tarball, ok := p.tarballs[req.URL.Path]
	if !ok {
		http.NotFound(w, req)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(tarball)))
	_, _ = w.Write(tarball) // npm checks what it gets
}

// npmTarball returns a package with that many source files.
func npmTarball(name string, files, mostLines int, random *rand.Rand) ([]byte, error) {
	var tarball bytes.Buffer
	compressor := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressor)
	for i := range 1 + files {
		path, text := "package.json", fmt.Appendf(nil, `{"name": %q, "version": "1.0.0"}`, name)
		if i > 0 {
			path, text = fmt.Sprintf("lib/file%d.js", i), moduleText(1+random.IntN(mostLines), random)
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

// moduleText is sourceText in JavaScript.
func moduleText(lines int, random *rand.Rand) (text []byte) {
	for line := range lines {
		text = fmt.Appendf(text, "exports.value%03d = \"%016x\";\n", line, random.Uint64())
	}
	return text
}
