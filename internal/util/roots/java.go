package roots

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
)

// JavaPassword is that of every JDK's own store, so a build that passes it keeps
// working. It hides nothing: a JVM reads the certificates without it too.
const JavaPassword = "changeit"

const laneStore = layout.Etc + "/" + layout.JavaStore

// The JVM's options that describe its trust store.
const (
	storeOption    = "-Djavax.net.ssl.trustStore="
	passwordOption = "-Djavax.net.ssl.trustStorePassword="
	typeOption     = "-Djavax.net.ssl.trustStoreType="
)

// keytoolTimeout bounds the reading of one store.
const keytoolTimeout = time.Minute

// withJavaStore returns env with an option that points the JVM at the lane's store.
// The options that env has already are kept. A store that they name wins, as does one
// on a command line.
//
// Each JVM then prints "Picked up JAVA_TOOL_OPTIONS" on stderr. No quiet way reaches
// every JDK: the other variables print such a line too, and the files that a JVM
// reads by itself are inside its JDK, which may be read-only or not yet downloaded.
func withJavaStore(env []string) []string {
	const name = "JAVA_TOOL_OPTIONS"
	own := environ.Lookup(env, name)
	if strings.Contains(own, storeOption) {
		return env
	}
	options := strings.TrimSpace(storeOption + laneStore + " " + own)
	return environ.Merge(env, []string{name + "=" + options})
}

// overrideJavaStore points JVM options that describe a store at the lane's instead.
// It only appends, since the last of a repeated option wins.
func overrideJavaStore(options string) string {
	if optionValue(options, storeOption) != "" {
		options += " " + storeOption + laneStore
	}
	if optionValue(options, passwordOption) != "" {
		options += " " + passwordOption + JavaPassword
	}
	if optionValue(options, typeOption) != "" {
		options += " " + typeOption + "JKS"
	}
	return options
}

// optionValue returns the value of a JVM option, up to its first space, or "".
func optionValue(options, option string) (value string) {
	for _, word := range strings.Fields(options) {
		if rest, found := strings.CutPrefix(strings.TrimLeft(word, `"'`), option); found {
			value = strings.Trim(rest, `"'`)
		}
	}
	return value
}

// javaRoots returns the certificates in the JDK's own store, and in each store that
// a variable's options name. Stores come in several formats, some of them encrypted,
// so it asks the JDK's keytool.
func javaRoots(env []string) (bundle []byte) {
	keytool := findKeytool(env)
	if keytool == "" {
		return nil
	}
	home := filepath.Dir(filepath.Dir(keytool))
	for _, store := range []string{"lib/security/cacerts", "jre/lib/security/cacerts"} { // the second is Java 8's
		bundle = Join(bundle, listStore(keytool, filepath.Join(home, store), ""))
	}
	for _, entry := range env {
		_, options, _ := strings.Cut(entry, "=")
		bundle = Join(bundle, listStore(keytool, optionValue(options, storeOption), optionValue(options, passwordOption)))
	}
	return bundle
}

// findKeytool returns the real path of the keytool in JAVA_HOME, or else beside the java on PATH, or "".
func findKeytool(env []string) string {
	bins := filepath.SplitList(environ.Lookup(env, "PATH"))
	if home := environ.Lookup(env, "JAVA_HOME"); home != "" {
		bins = slices.Insert(bins, 0, filepath.Join(home, "bin"))
	}
	for _, dir := range bins {
		if java, err := filepath.EvalSymlinks(filepath.Join(dir, "java")); err == nil {
			return filepath.Join(filepath.Dir(java), "keytool")
		}
	}
	return ""
}

// listStore returns the certificates of a store, or nil if keytool cannot read it.
func listStore(keytool, store, password string) []byte {
	if _, err := os.Stat(store); err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), keytoolTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, keytool, "-list", "-rfc", "-keystore", store, "-J-XX:-UsePerfData")
	if password != "" {
		cmd.Args = append(cmd.Args, "-storepass", password)
	}
	cmd.Env = []string{} // JAVA_TOOL_OPTIONS may ask for what only a running container has
	listed, _ := cmd.Output()
	return certificatesIn(listed)
}
