package kube

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestACallSaysWhereAndWhat(t *testing.T) {
	kubectl := newKubectl(t, "")
	must(t, cluster.Delete(t.Context(), "laneward-a"))
	want := "KUBERC=off --context=test --namespace=lanes delete jobs.batch --selector=app.kubernetes.io/managed-by=laneward,laneward/job=laneward-a " +
		"--cascade=background --wait=false --ignore-not-found --request-timeout=20s"
	wantError(t, Cluster{Namespace: "lanes"}.Delete(t.Context(), "laneward-a"), "kubernetes.context")
	if got := kubectl.read("calls"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestVersion(t *testing.T) {
	newKubectl(t, `echo '{"major": "1", "gitVersion": "v1.34.3"}'`)
	if version, err := cluster.Version(t.Context()); version != "v1.34.3" || err != nil {
		t.Errorf("got %q, %v", version, err)
	}
}

func TestFailures(t *testing.T) {
	const input, unreachable, other = "input", "unreachable", "other"
	for _, test := range []struct{ stderr, kind, want string }{
		{"The connection to the server 10.0.0.1:6443 was refused - did you specify the right host or port?", unreachable, "was refused"},
		{"Unable to connect to the server: EOF", unreachable, "VPN"},
		{"Error from server (ServiceUnavailable): the server is currently unable to handle the request", unreachable, "VPN"},
		{"dial tcp: lookup login.example.test: no such host\nUnable to connect to the server: getting credentials: exec: executable login failed", unreachable, "VPN"},
		{"Unable to connect to the server: getting credentials: exec: executable login failed with exit code 1", input, "auth whoami"},
		{"It looks like you are trying to use a client-go credential plugin that is not installed.", input, "service install"},
		{"error: You must be logged in to the server (Unauthorized)", input, "auth whoami"},
		{"Unable to connect to the server: tls: failed to verify certificate: x509: certificate has expired", input, "not trusted"},
		{"Error in configuration: context was not found for specified context: test", input, "get-contexts"},
		{`error: context "test" does not exist`, input, "get-contexts"},
		{`Error from server (Forbidden): pods is forbidden: User "me" cannot list resource "pods"`, input, "rbac.yaml"},
		{`Error from server (NotFound): error when creating "STDIN": namespaces "lanes" not found`, input, "create namespace lanes"},
		{"The Job is invalid: Invalid value: \"Unmasked\": `hostUsers` must be false to use `Unmasked`", input, "UserNamespacesSupport"},
		{"dial unix: connection refused\ncommand terminated with exit code 1", other, "dial unix"},
		{"E0102 06:50:00.000001 12 memcache.go:265] noise\n\x1b[2Jodd\n\x1b[2Jodd\n", other, "kubectl failed: odd\n"},
	} {
		newKubectl(t, `cat "$dir/stderr" >&2; exit 1`).write(t, "stderr", test.stderr)
		_, err := cluster.Version(t.Context())
		wantError(t, err, test.want)
		if fault.IsInput(err) != (test.kind == input) || errors.Is(err, ErrUnreachable) != (test.kind == unreachable) {
			t.Errorf("%v: want the kind %s", err, test.kind)
		}
	}
}

func TestKubectlThatAsksForAPassword(t *testing.T) {
	newKubectl(t, `printf 'Please enter Username: '; echo 'error: EOF' >&2; exit 1`)
	wantError(t, cluster.Delete(t.Context(), "a"), "no credentials")
}

func TestNoKubectl(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := cluster.Connect(t.Context(), "a")
	wantError(t, err, "not on PATH")
	if !fault.IsInput(err) {
		t.Errorf("%v is not the person's to fix", err)
	}
}

func TestKubectlThatHangs(t *testing.T) {
	newKubectl(t, "sleep 600")
	for cause, want := range map[error]error{errNoAnswer: ErrUnreachable, context.Canceled: context.Canceled} {
		ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, cause)
		err := cluster.Delete(ctx, "a")
		cancel()
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestOneLineKeepsBothEnds(t *testing.T) {
	got := oneLine("first\n" + strings.Repeat("é ", 5000) + "\x1b[31mlast")
	if len([]rune(got)) > 610 || !strings.HasPrefix(got, "first é") || !strings.HasSuffix(got, "é last") {
		t.Errorf("got %q", got)
	}
}
