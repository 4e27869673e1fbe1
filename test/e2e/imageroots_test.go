package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/roots"
)

// tryFetch defines "try LABEL COMMAND...", which prints the label and then the reply or the exit code.
// curl exits with 60 when it does not trust a certificate.
const tryFetch = `try() { label=$1; shift; echo "$label: $("$@" 2>/dev/null || echo "exit $?")"; }
`

func TestAProgramThatReadsOnlyTheDistributionsBundleTrustsTheGate(t *testing.T) {
	w := newWorld(t)
	const commit = "1111111111111111111111111111111111111111"
	sites := w.httpsSites(pages{"code.example.test/r/info/refs": commit + "\trefs/heads/main\n"}, "code.example.test")
	// On Debian git is built on GnuTLS, which reads no variable of its own.
	r := w.completed(w.run("a", tryFetch+`cd /tmp; unset GIT_SSL_CAINFO SSL_CERT_FILE CURL_CA_BUNDLE
		try git git ls-remote https://code.example.test/r
		try curl curl -s https://code.example.test/r/info/refs
		try unlinked curl -s --cacert `+roots.ImageFile+` https://code.example.test/r/info/refs`,
		append(sites, "--allow", "GET code.example.test/r/")...))
	w.contains(r.stderr, "git: "+commit, "curl: "+commit, "unlinked: exit 60")
}

func TestAnImageWithItsOwnRoots(t *testing.T) {
	w := newWorld(t, "Get.java", javaClient)
	site := pages{"inside.example.test/": "company", "ruled.example.test/": "ruled", "public.example.test/": "public"}
	flags := w.httpsSites(site, "inside.example.test", "ruled.example.test")
	w.write("../image/company.pem", w.read(w.dir, "sites.pem"), "../image/Containerfile", "FROM "+image.DefaultBase+`
COPY company.pem /company.pem
ENV CURL_CA_BUNDLE=/company.pem
ENV JAVA_TOOL_OPTIONS="-Dgreeting=image -Djavax.net.ssl.trustStore=/company.jks -Djavax.net.ssl.trustStorePassword=other"
VOLUME /run
`)
	name := w.newImageName()
	w.ok("podman", "build", "--quiet", "--layers=false", "--network=none", "--tag", name, filepath.Join(w.dir, "image"))
	// From here on the host trusts the public site alone.
	flags = slices.Concat(flags, w.httpsSites(site, "public.example.test"), w.withJava(),
		[]string{"--allow", "inside.example.test", "--allow", "GET ruled.example.test/", "--allow", "GET public.example.test/"})
	const curls = tryFetch + `try gate curl -s https://public.example.test/
		try tunnel curl -s https://inside.example.test/
		`

	r := w.completed(w.run("own", curls+`try origin curl -s -o /dev/null -w '%{http_code}' https://ruled.example.test/
		javac -d /tmp Get.java; java -cp /tmp Get https://public.example.test/; java -cp /tmp Get https://inside.example.test/`,
		append(flags, "--image", name)...))
	w.contains(r.stderr, "gate: public", "tunnel: company", "image https://public.example.test/ public", "image https://inside.example.test/ company")
	w.contains(r.stderr, "origin: 502") // the gate does not take the image's word for a server

	r = w.completed(w.run("passed", curls, append(flags, "--image", name, "--env", "CURL_CA_BUNDLE=/company.pem")...))
	w.contains(r.stderr, "gate: exit 60", "tunnel: company")

	r = w.completed(w.run("default", curls, flags...))
	w.contains(r.stderr, "gate: public", "tunnel: exit 60")

	asBundle := filepath.Join(w.dir, "image", "company.pem") + ":/etc/ssl/certs/ca-certificates.crt"
	r = w.completed(w.run("mounted", curls, append(flags, "--mount", asBundle)...))
	w.contains(r.stderr, "gate: public", "tunnel: company")
}
