package roots

import (
	"slices"
	"testing"
)

func TestWithJavaStoreKeepsThePersonsOptions(t *testing.T) {
	const name, ours = "JAVA_TOOL_OPTIONS=", "-Djavax.net.ssl.trustStore=/run/laneward/etc/ca.jks"
	for own, want := range map[string]string{
		"":                                     ours,
		`-Xmx1g -Da="b  c"`:                    ours + ` -Xmx1g -Da="b  c"`,
		"-Djavax.net.ssl.trustStoreType=JKS":   ours + " -Djavax.net.ssl.trustStoreType=JKS",
		"-ea -Djavax.net.ssl.trustStore=/mine": "-ea -Djavax.net.ssl.trustStore=/mine",
	} {
		if got := withJavaStore([]string{"A=b", name + own}); !slices.Equal(got, []string{"A=b", name + want}) {
			t.Errorf("%s: got %q", own, got)
		}
	}
}
