// Package jks writes certificates in the format that the JVM reads. It is apart from
// package roots so that the guest program, which imports that, stays small.
package jks

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"github.com/laneward/laneward/internal/util/roots"
)

// primeField is the DER of the identifier that a key has when it spells out its elliptic
// curve instead of naming it. One such certificate makes the JVM reject the whole store.
var primeField = []byte{0x06, 0x07, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x01, 0x01}

// Store returns the certificates of a PEM bundle as a trust store for the JVM,
// which cannot read PEM. The format is JKS, which every JDK reads without being told.
func Store(bundle []byte) []byte {
	store := keystore.New()
	for i, text := range roots.Split(bundle) {
		der, err := base64.StdEncoding.AppendDecode(nil, text)
		if err != nil || bytes.Contains(der, primeField) {
			continue
		}
		entry := keystore.TrustedCertificateEntry{CreationTime: time.Unix(0, 0), Certificate: keystore.Certificate{Type: "X.509", Content: der}}
		_ = store.SetTrustedCertificateEntry("root-"+strconv.Itoa(i), entry) // it refuses only an empty one
	}
	encoded := bytes.NewBuffer(make([]byte, 0, len(bundle)))
	_ = store.Store(encoded, []byte(roots.JavaPassword)) // a Buffer does not fail
	return encoded.Bytes()
}
