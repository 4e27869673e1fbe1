package roots

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHostLeavesKeysOut(t *testing.T) {
	const certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
	file := filepath.Join(t.TempDir(), "bundle")
	if err := os.WriteFile(file, []byte("# note\n-----BEGIN PRIVATE KEY-----\nBBBB\n-----END PRIVATE KEY-----\n"+certificate), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", file)
	if got := string(Host()); got != certificate {
		t.Errorf("got %q", got)
	}
}
