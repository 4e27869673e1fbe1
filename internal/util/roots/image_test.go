package roots

import (
	"bytes"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/test/prereq"
)

func block(kind, content string) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(content)})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newImage returns a directory that holds files, as an image that is about to be baked.
func newImage(t *testing.T, files map[string][]byte) (root string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(root+ImageFile), 0o755))
	for name, data := range files {
		must(t, os.MkdirAll(filepath.Dir(root+name), 0o755))
		must(t, os.WriteFile(root+name, data, 0o644))
	}
	return root
}

func bake(t *testing.T, root string, env ...string) Image {
	t.Helper()
	must(t, bakeIn(root, env))
	text, err := os.ReadFile(root + ImageFile)
	must(t, err)
	return ParseImage(text)
}

// wantRead checks what a program finds under each name.
func wantRead(t *testing.T, root string, want []byte, names ...string) {
	t.Helper()
	for _, name := range names {
		if got := Read(root + name); !bytes.Equal(got, want) {
			t.Errorf("%s holds:\n%s", name, got)
		}
	}
}

// mountBundle does what a container's mount does, and returns the lane's bundle.
func mountBundle(t *testing.T, root string) []byte {
	t.Helper()
	bundle := block("CERTIFICATE", "gate")
	must(t, os.Remove(root+LaneBundle))
	must(t, os.WriteFile(root+LaneBundle, bundle, 0o644))
	return bundle
}

func TestBakeSavesTheImagesRootsAndLinksItsBundles(t *testing.T) {
	const extracted, anchors = "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/ca-trust/source/anchors/"
	public, company := block("CERTIFICATE", "public"), block("CERTIFICATE", "company")
	root := newImage(t, map[string][]byte{
		extracted:          public,
		anchors + "README": nil,
		"/company.pem":     slices.Concat(block("PRIVATE KEY", "key"), company, public),
		"/server.pem":      block("CERTIFICATE", "no root"),
	})
	must(t, link(root+extracted, root+"/usr/lib/ssl/cert.pem"))
	env := []string{"PIP_CERT=/company.pem", "TLS_CERT=/server.pem", "DENO_CERT=/missing", "SSL_CERT_FILE=/etc"}
	names := []string{extracted, "/usr/lib/ssl/cert.pem", anchors + "laneward.pem"}

	want := slices.Concat(public, company)
	for range 2 { // an image can be built from a lane image
		if got := bake(t, root, env...); !bytes.Equal(got.Bundle, want) || len(got.Java) > 0 {
			t.Errorf("saved %s", got)
		}
		wantRead(t, root, want, names...)
	}
	wantRead(t, root, mountBundle(t, root), names...)
}

func TestBakeGivesABundleToAnImageThatHasNone(t *testing.T) {
	root := newImage(t, nil)
	bake(t, root)
	wantRead(t, root, mountBundle(t, root), "/etc/ssl/certs/ca-certificates.crt")
}

func TestBakeSavesAJavaStoreForTheJVMAlone(t *testing.T) {
	prereq.Slow(t)
	if _, err := exec.LookPath("keytool"); err != nil {
		prereq.Missing(t, "there is no JDK; run: scripts/install-packages test")
	}
	server := httptest.NewTLSServer(nil)
	server.Close()
	company := block("CERTIFICATE", string(server.Certificate().Raw))
	root := newImage(t, map[string][]byte{"/company.pem": company})
	store := root + "/company.p12"
	out, err := exec.Command("keytool", "-importcert", "-noprompt", "-file", root+"/company.pem", "-keystore", store, "-storepass", "made-up").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	got := bake(t, root, "PATH="+os.Getenv("PATH"), "MAVEN_OPTS="+storeOption+store+" "+passwordOption+"made-up")
	if !bytes.Contains(got.Java, company) || len(got.Bundle) > 0 {
		t.Errorf("saved %s", got)
	}
	if len(Split(got.Java)) < 2 {
		t.Error("the JDK's own roots are missing")
	}
}
