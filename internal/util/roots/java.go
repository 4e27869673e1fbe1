package roots

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"github.com/laneward/laneward/internal/util/environ"
)

// javaPassword is that of every JDK's own store, so a build that passes it keeps
// working. It hides nothing: a JVM reads the certificates without it too.
const javaPassword = "changeit"

// primeField is the DER of the identifier that a key has when it spells out its elliptic
// curve instead of naming it. One such certificate makes the JVM reject the whole store.
var primeField = []byte{0x06, 0x07, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x01, 0x01}

// javaStore returns the certificates of a PEM bundle as a trust store for the JVM,
// which cannot read PEM. The format is JKS, which every JDK reads without being told.
func javaStore(bundle []byte) []byte {
	store := keystore.New()
	for i, der := range decodeBundle(bundle) {
		if bytes.Contains(der, primeField) {
			continue
		}
		entry := keystore.TrustedCertificateEntry{CreationTime: time.Unix(0, 0), Certificate: keystore.Certificate{Type: "X.509", Content: der}}
		_ = store.SetTrustedCertificateEntry("root-"+strconv.Itoa(i), entry) // it refuses only an empty one
	}
	encoded := bytes.NewBuffer(make([]byte, 0, len(bundle)))
	_ = store.Store(encoded, []byte(javaPassword)) // a Buffer does not fail
	return encoded.Bytes()
}

// decodeBundle returns the certificates of a bundle that pem.Encode wrote. A container's
// start waits for it, and pem.Decode, which copes with any text, is slower.
func decodeBundle(bundle []byte) (certificates [][]byte) {
	for block := range bytes.SplitSeq(bundle, []byte("-----BEGIN CERTIFICATE-----")) {
		text, _, found := bytes.Cut(block, []byte("-----END CERTIFICATE-----"))
		if der, err := base64.StdEncoding.AppendDecode(nil, text); found && err == nil {
			certificates = append(certificates, der)
		}
	}
	return certificates
}

// withJavaStore returns env with an option that points the JVM at the store in file,
// whose path must have no spaces. The options that env has already are kept. A store
// that they name wins, as does one on a command line.
//
// Each JVM then prints "Picked up JAVA_TOOL_OPTIONS" on stderr. No quiet way reaches
// every JDK: the other variables print such a line too, and the files that a JVM
// reads by itself are inside its JDK, which may be read-only or not yet downloaded.
func withJavaStore(env []string, file string) []string {
	const name, option = "JAVA_TOOL_OPTIONS", "-Djavax.net.ssl.trustStore="
	own := environ.Lookup(env, name)
	if strings.Contains(own, option) {
		return env
	}
	options := strings.TrimSpace(option + file + " " + own)
	return environ.Merge(env, []string{name + "=" + options})
}
