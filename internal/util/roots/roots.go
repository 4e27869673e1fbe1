// Package roots makes a lane's programs trust one bundle of certificate authorities:
// the host's, the gate's and those of the lane's own image.
//
// Host reads the host's. Bake saves an image's, and links the image's bundles to the
// lane's. OverImage and ForLane give the variables that lead there.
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

// The lines around a certificate in a bundle.
const (
	begin = "-----BEGIN CERTIFICATE-----\n"
	end   = "-----END CERTIFICATE-----\n"
)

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

// Split returns the base64 text of each certificate in a bundle that pem.Encode wrote.
// A container's start waits for it, and pem.Decode, which copes with any text, is slower.
func Split(bundle []byte) (certificates [][]byte) {
	for block := range bytes.SplitSeq(bundle, []byte(begin)) {
		if text, _, found := bytes.Cut(block, []byte(end)); found {
			certificates = append(certificates, text)
		}
	}
	return certificates
}

// Join makes one bundle of several that pem.Encode wrote. It leaves out repeats,
// because most clients parse the whole bundle each time that they start.
func Join(parts ...[]byte) []byte {
	var joined bytes.Buffer
	seen := map[string]bool{}
	for _, part := range parts {
		joined.Grow(len(part))
		for _, text := range Split(part) {
			if !seen[string(text)] {
				seen[string(text)] = true
				joined.WriteString(begin)
				joined.Write(text)
				joined.WriteString(end)
			}
		}
	}
	return joined.Bytes()
}
