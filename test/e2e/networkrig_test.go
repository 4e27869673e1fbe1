package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func (w *world) noError(errs ...error) {
	w.t.Helper()
	if err := errors.Join(errs...); err != nil {
		w.t.Fatal(err)
	}
}

// httpsSites serves names over TLS, with a certificate that the person trusts,
// and returns the flags that map them. It allows none of them.
func (w *world) httpsSites(handler http.Handler, names ...string) (flags []string) {
	w.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.noError(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, DNSNames: names, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	w.noError(err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	w.t.Cleanup(server.Close)

	w.write("../sites.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	w.env = append(w.env, "SSL_CERT_FILE="+filepath.Join(w.dir, "sites.pem"))
	for _, name := range names {
		flags = append(flags, "--map-host", name+":443="+server.Listener.Addr().String())
	}
	return flags
}

// echoServer greets each connection, as a database might, and then echoes it.
func (w *world) echoServer() (address string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	w.noError(err)
	w.t.Cleanup(func() { l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, io.MultiReader(strings.NewReader("greeting\n"), conn))
			}()
		}
	}()
	return l.Addr().String()
}

// withNode returns the flags that lend a lane this machine's node, and its npm as /opt/npm.
func (w *world) withNode() []string {
	w.t.Helper()
	find := func(program string) string {
		path, err := exec.LookPath(program)
		w.noError(err)
		path, err = filepath.EvalSymlinks(path)
		w.noError(err)
		return path
	}
	return []string{"--mount", find("node") + ":/opt/toolchains/node/bin/node", "--mount", filepath.Dir(filepath.Dir(find("npm"))) + ":/opt/npm"}
}

// zipOf returns an archive of files, given as pairs of name and content.
func (w *world) zipOf(files ...string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for pair := range slices.Chunk(files, 2) {
		f, err := archive.Create(pair[0])
		w.noError(err)
		_, err = io.WriteString(f, pair[1])
		w.noError(err)
	}
	w.noError(archive.Close())
	return b.String()
}

// tarballOf returns an archive of one file.
func (w *world) tarballOf(name, content string) string {
	var b bytes.Buffer
	compressed := gzip.NewWriter(&b)
	archive := tar.NewWriter(compressed)
	w.noError(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
	_, err := io.WriteString(archive, content)
	w.noError(err, archive.Close(), compressed.Close())
	return b.String()
}

// pages serves fixed replies by host and path.
type pages map[string]string

func (p pages) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	if page, ok := p[r.Host+r.URL.Path]; ok {
		_, _ = io.WriteString(rw, page)
	} else {
		http.NotFound(rw, r)
	}
}
