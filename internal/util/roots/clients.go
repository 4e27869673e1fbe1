package roots

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
)

// LaneBundle is where every container finds the certificates to trust.
const LaneBundle = layout.Etc + "/" + layout.CABundle

// variables are those in which programs look for the path of a PEM bundle.
//
// AWS_CA_BUNDLE is left out. The AWS CLI does without it, and it makes
// AWS's SDK for Go fail in a program that brings its own HTTP client.
var variables = []string{
	"SSL_CERT_FILE",       // OpenSSL and so Python, Ruby and PHP; Go, uv, Composer
	"NODE_EXTRA_CA_CERTS", // Node and so npm, pnpm, Yarn and Corepack; Bun
	"REQUESTS_CA_BUNDLE",  // Python's requests and so Poetry; the AWS CLI
	"CARGO_HTTP_CAINFO",
	"CURL_CA_BUNDLE",
	"DENO_CERT",
	"GIT_SSL_CAINFO",
	"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
	"NIX_SSL_CERT_FILE",
	"PIP_CERT",
}

// overriding are more such variables, which a lane gets only if its image sets them.
// Their programs read one of variables, or the distribution's bundle, unless these are set.
var overriding = []string{
	"AWS_CA_BUNDLE", "BUNDLE_SSL_CA_CERT", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE", "COMPOSER_CAFILE",
	"CONDA_SSL_VERIFY", "HEX_CACERTS_PATH", "HTTPLIB2_CA_CERTS", "MAMBA_SSL_VERIFY", "NPM_CONFIG_CAFILE",
	"SYSTEM_CERTIFICATE_PATH", "YARN_CAFILE", "YARN_CA_FILE_PATH", "YARN_HTTPS_CA_FILE_PATH",
}

// namesBundle reports whether an image's variable holds the path of a bundle.
func namesBundle(name, value string) bool {
	if slices.Contains(variables, name) {
		return true
	}
	// npm reads its variables in either case, and Conda's can hold true or false instead.
	return slices.Contains(overriding, strings.ToUpper(name)) && strings.HasPrefix(value, "/")
}

// Env points the programs that need only a variable at LaneBundle.
func Env() []string {
	var env []string
	for _, name := range variables {
		env = append(env, name+"="+LaneBundle)
	}
	return env
}

// OverImage returns an image's environment, with each variable that names a bundle or a
// JVM's trust store pointed at the lane's. Bake has saved the roots that they named.
func OverImage(imageEnv []string) (env []string) {
	for _, entry := range imageEnv {
		name, value, _ := strings.Cut(entry, "=")
		if namesBundle(name, value) {
			value = LaneBundle
		}
		env = append(env, name+"="+overrideJavaStore(value))
	}
	return env
}

// ForLane returns own, with the variables that make a lane's programs trust its bundle. What own sets wins.
func ForLane(own []string) []string {
	return withJavaStore(environ.Merge(Env(), own))
}
