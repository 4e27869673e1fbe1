package roots

import (
	"testing"

	"github.com/laneward/laneward/internal/util/environ"
)

func TestForLaneKeepsThePersonsVariables(t *testing.T) {
	env := ForLane([]string{"PIP_CERT=/mine"})
	for name, want := range map[string]string{"PIP_CERT": "/mine", "SSL_CERT_FILE": LaneBundle} {
		if got := environ.Lookup(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestOverImagePointsTheImagesVariablesAtTheLane(t *testing.T) {
	const store, password, kind = storeOption + "/company.p12", passwordOption + "secret", typeOption + "PKCS12"
	const maven = "MAVEN_OPTS=" + store + " " + password + " " + kind
	for entry, want := range map[string]string{
		"NIX_SSL_CERT_FILE=/nix/ca.crt": "NIX_SSL_CERT_FILE=" + LaneBundle,
		"npm_config_cafile=/ca.pem":     "npm_config_cafile=" + LaneBundle,
		"CONDA_SSL_VERIFY=/ca.pem":      "CONDA_SSL_VERIFY=" + LaneBundle,
		"CONDA_SSL_VERIFY=false":        "CONDA_SSL_VERIFY=false",
		"TLS_CERT=/server.pem":          "TLS_CERT=/server.pem",
		`JAVA_OPTS=-Da="b  c"`:          `JAVA_OPTS=-Da="b  c"`,
		maven:                           maven + " " + storeOption + laneStore + " " + passwordOption + "changeit " + typeOption + "JKS",
	} {
		if got := OverImage([]string{entry}); len(got) != 1 || got[0] != want {
			t.Errorf("%s became %q, want %s", entry, got, want)
		}
	}
}
