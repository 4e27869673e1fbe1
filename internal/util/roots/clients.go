package roots

import (
	"path"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
)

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

// Env points the programs that need only a variable at the PEM bundle in file.
func Env(file string) []string {
	var env []string
	for _, name := range variables {
		env = append(env, name+"="+file)
	}
	return env
}

// ForLane makes a lane's programs trust a PEM bundle. It returns the files to put in
// layout.Etc, by name, and the environment to use in place of own. What own sets wins.
//
// A program that reads only the image's own bundle is not reached.
func ForLane(bundle []byte, own []string) (files map[string][]byte, env []string) {
	bundlePath := path.Join(layout.Etc, layout.CABundle)
	files = map[string][]byte{
		layout.CABundle:     bundle,
		layout.JavaStore:    javaStore(bundle),
		layout.WgetSettings: []byte("ca_certificate = " + bundlePath + "\n"),
	}
	// A wget that is built on GnuTLS, as Debian's is, has no variable for a bundle.
	// These settings take the place of /etc/wgetrc, and leave ~/.wgetrc in force.
	wget := []string{"SYSTEM_WGETRC=" + path.Join(layout.Etc, layout.WgetSettings)}
	env = environ.Merge(Env(bundlePath), wget, own)
	return files, withJavaStore(env, path.Join(layout.Etc, layout.JavaStore))
}
