package jks

import (
	"bytes"
	"encoding/asn1"
	"encoding/pem"
	"slices"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"github.com/laneward/laneward/internal/util/roots"
)

func TestStoreHoldsOnlyCertificatesThatJavaReads(t *testing.T) {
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
	if err := store.Load(bytes.NewReader(Store(bundle)), []byte("changeit")); err != nil {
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

// BenchmarkRootsOfAContainer measures what a container's start spends on its bundle and store.
func BenchmarkRootsOfAContainer(b *testing.B) {
	host := roots.Host()
	for b.Loop() {
		Store(roots.Join(host, host))
	}
}
