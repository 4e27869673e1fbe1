package roots

import (
	"bytes"
	"encoding/asn1"
	"encoding/pem"
	"slices"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
)

func TestJavaStoreHoldsOnlyCertificatesThatJavaReads(t *testing.T) {
	block := func(kind, content string) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(content)})
	}
	spelledOutCurve, err := asn1.Marshal(asn1.ObjectIdentifier{1, 2, 840, 10045, 1, 1})
	if err != nil {
		t.Fatal(err)
	}
	bundle := slices.Concat(block("CERTIFICATE", "one"), block("PRIVATE KEY", "key"), block("CERTIFICATE", ""),
		block("CERTIFICATE", string(spelledOutCurve)), block("CERTIFICATE", "two"))
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(javaStore(bundle)), []byte("changeit")); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, alias := range store.Aliases() {
		entry, err := store.GetTrustedCertificateEntry(alias)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, string(entry.Certificate.Content))
	}
	if !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("got %q", got)
	}
}

func TestWithJavaStoreKeepsThePersonsOptions(t *testing.T) {
	const name, ours = "JAVA_TOOL_OPTIONS=", "-Djavax.net.ssl.trustStore=/ca.jks"
	for own, want := range map[string]string{
		"":                                     ours,
		`-Xmx1g -Da="b  c"`:                    ours + ` -Xmx1g -Da="b  c"`,
		"-Djavax.net.ssl.trustStoreType=JKS":   ours + " -Djavax.net.ssl.trustStoreType=JKS",
		"-ea -Djavax.net.ssl.trustStore=/mine": "-ea -Djavax.net.ssl.trustStore=/mine",
	} {
		if got := withJavaStore([]string{"A=b", name + own}, "/ca.jks"); !slices.Equal(got, []string{"A=b", name + want}) {
			t.Errorf("%s: got %q", own, got)
		}
	}
}
