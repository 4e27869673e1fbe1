package roots

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"github.com/laneward/laneward/internal/util/environ"
)

// javaPassword is that of every JDK's own store, so a build that passes it keeps
// working. It hides nothing: a JVM reads the certificates without it too.
const javaPassword = "changeit"

// javaStore returns the certificates of a PEM bundle as a trust store for the JVM,
// which cannot read PEM. The format is JKS, which every JDK reads without being told.
func javaStore(bundle []byte) []byte {
	store := keystore.New()
	count := 0
	for der := range certificates(bundle) {
		count++
		entry := keystore.TrustedCertificateEntry{CreationTime: time.Unix(0, 0), Certificate: keystore.Certificate{Type: "X.509", Content: der}}
		_ = store.SetTrustedCertificateEntry("root-"+strconv.Itoa(count), entry) // it refuses only an empty one
	}
	encoded := bytes.NewBuffer(make([]byte, 0, len(bundle)))
	_ = store.Store(encoded, []byte(javaPassword)) // a Buffer does not fail
	return encoded.Bytes()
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
