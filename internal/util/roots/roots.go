// Package roots gives a lane the certificate authorities that the host trusts, so that
// a company's mirror works in the lane too. Host reads them, and ForLane gives the
// files and variables that make a lane's programs trust them.
package roots

import (
	"bytes"
	"encoding/pem"
	"os"
)

// bundles are where distributions keep their roots.
var bundles = []string{
	"/etc/ssl/certs/ca-certificates.crt",                // Debian, Arch, Alpine
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", // Fedora, RHEL
	"/etc/pki/tls/certs/ca-bundle.crt",                  // their older name
	"/etc/ssl/ca-bundle.pem",                            // openSUSE
	"/etc/ssl/cert.pem",
}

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
