package kind

import (
	"crypto/x509"
	"encoding/pem"

	"github.com/laneward/laneward/internal/netgate/authority"
)

// throwawayCertificate returns a certificate and its key as PEM. Nothing trusts it: it
// serves clients that insist on TLS, where there is no network to protect them from.
func throwawayCertificate() (string, error) {
	signer, err := authority.New()
	if err != nil {
		return "", err
	}
	issued, err := signer.Issue("localhost")
	if err != nil {
		return "", err
	}
	key, err := x509.MarshalPKCS8PrivateKey(issued.PrivateKey)
	if err != nil {
		return "", err
	}
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issued.Certificate[0]})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	return string(certificatePEM) + string(keyPEM), nil
}
