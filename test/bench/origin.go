package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/roots"
)

// The origin's names in a lane, and the secret that it wants.
const (
	bulkName   = "bulk.example.test"
	eventsName = "events.example.test"
	npmName    = "npm.example.test"
	goName     = "go.example.test" // never asked, since the Go module has no dependencies
	token      = "made-up-4f1d9c07b2e6a8355d10"
)

// An origin is what the probe talks to.
type origin struct {
	bulk        net.Listener
	events      *httptest.Server
	certificate tls.Certificate
}

// newOrigin writes the host's roots and its own certificate to rootsFile.
func newOrigin(rootsFile string) (*origin, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "bench"},
		DNSNames: []string{eventsName, npmName}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(rootsFile, append(roots.Host(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...), 0o644); err != nil {
		return nil, err
	}
	o := &origin{certificate: tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}}
	if o.bulk, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	go func() {
		for conn, err := o.bulk.Accept(); err == nil; conn, err = o.bulk.Accept() {
			go serveBulk(conn)
		}
	}()
	o.events = o.serveTLS(serveEvents)
	return o, nil
}

// serveTLS starts a server with the origin's certificate, for HTTP/1.1 and HTTP/2.
func (o *origin) serveTLS(handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{o.certificate}, NextProtos: []string{"h2", "http/1.1"}}
	server.EnableHTTP2 = true
	server.StartTLS()
	return server
}

func (o *origin) close() {
	o.bulk.Close()
	o.events.Close()
}

var zeros [256 << 10]byte

// serveBulk reads a TLS record and a size, and sends that many bytes. The probe
// is the one to notice what goes wrong.
func serveBulk(conn net.Conn) {
	defer conn.Close()
	var header [5]byte
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return
	}
	rest := make([]byte, int(binary.BigEndian.Uint16(header[3:]))+8)
	_, err := io.ReadFull(conn, rest)
	for left, n := int(binary.BigEndian.Uint64(rest[len(rest)-8:])), 0; left > 0 && err == nil; left -= n {
		n, err = conn.Write(zeros[:min(left, len(zeros))])
	}
	_, _ = conn.Read(header[:]) // until the client hangs up
}

// serveEvents streams as a model does: events of 200 bytes, with pauses between them.
func serveEvents(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+token {
		http.Error(w, "wrong token", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	n, _ := strconv.Atoi(r.FormValue("n")) // the probe counts them
	for range n {
		time.Sleep(2 * time.Millisecond)
		fmt.Fprintf(w, "id: %d\ndata: %s\n\n", time.Now().UnixNano(), strings.Repeat("word ", 34))
		w.(http.Flusher).Flush()
	}
}
