// Package roots gives a lane the certificate authorities that the host trusts, so that
// a company's mirror works in the lane too. Write the result of Host to a file, and
// set the variables from Env.
package roots

import (
	"bytes"
	"encoding/pem"
	"os"
)

// bundles are where distributions keep their roots.
var bundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// Host returns the host's root certificates as PEM, or nil if it has none. It copies
// only certificates, because SSL_CERT_FILE may hold a private key as well.
func Host() []byte {
	for _, path := range append([]string{os.Getenv("SSL_CERT_FILE")}, bundles...) {
		if text, err := os.ReadFile(path); err == nil {
			return certificatesIn(text)
		}
	}
	return nil
}

func certificatesIn(text []byte) []byte {
	certificates := bytes.NewBuffer(make([]byte, 0, len(text)))
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			_ = pem.Encode(certificates, block) // a Buffer does not fail
		}
	}
	if certificates.Len() == 0 {
		return nil
	}
	return certificates.Bytes()
}

// Env points curl, git, Node, Python, Go and Cargo at the bundle in file.
func Env(file string) []string {
	var env []string
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO"} {
		env = append(env, name+"="+file)
	}
	return env
}
