package kube

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/plain"
)

// ErrUnreachable is wrapped by the errors that mean the cluster does not answer, so
// that a later try may succeed. What the person has to fix is a fault.Input instead.
var ErrUnreachable = errors.New("the cluster does not answer")

// errExists is wrapped by the error for a name that is taken.
var errExists = errors.New("the name is taken")

// explain turns the failure of a kubectl that ran under ctx into an error with a fix.
// kubectl exits with 1 whatever went wrong, so this goes by what it printed.
func (c Cluster) explain(ctx context.Context, err error, stderr string) error {
	said := cmp.Or(complaint(stderr), err.Error())
	says := func(phrases ...string) bool { return containsAny(stderr, phrases...) }
	kubectl := c.kubectlForHint()
	unreachable := func(detail string) error {
		return fault.Host("%w: %s", ErrUnreachable, detail).Hint("check your network or VPN, and try: %s version", kubectl)
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fault.Input("remote lanes need kubectl, which is not on PATH").Hint("install it: https://kubernetes.io/docs/tasks/tools/")
	case errors.Is(context.Cause(ctx), errNoAnswer):
		return unreachable(cmp.Or(complaint(stderr), "kubectl, or its login plug-in, waited for "+callTimeout.String()))
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case says("command terminated with exit code"): // the rest is from the pod, and says nothing of the cluster
		return fault.Host("the connection to the pod ended: %s", said).Hint(fault.Doctor)
	case says("context was not found", "no context exists") || says(`context "`) && says("does not exist"):
		return fault.Input("kubectl has no context %q", c.Context).
			Hint("set kubernetes.context to one that kubectl config get-contexts lists, or set KUBECONFIG")
	case says("error loading config file", "Error in configuration", "invalid configuration", "no server found for cluster"):
		return fault.Input("kubectl cannot use its settings: %s", said).Hint("correct the file that KUBECONFIG names, or ~/.kube/config")
	case says("failed calling webhook"): // what follows is of the API server's call, and not of ours
		return fault.Host("an admission webhook of the cluster does not work: %s", said).Hint("tell the cluster's admin")
	case says("error dialing backend"):
		return fault.Host("%w: it cannot reach the pod's node: %s", ErrUnreachable, said).Hint("if that lasts, tell the cluster's admin")
	case says("x509:", "failed to verify certificate"):
		return fault.Input("the cluster's certificate is not trusted: %s", said).Hint("fetch the context %q from your provider again", c.Context)
	case says("(AlreadyExists)"):
		return fault.Host("%w: %s", errExists, said)
	case says(`namespaces "` + c.Namespace + `" not found`):
		return fault.Input("the cluster has no namespace %q", c.Namespace).Hint("%s create namespace %s", kubectl, plain.ShellWord(c.Namespace))
	case says("is forbidden: User "):
		return fault.Input("the cluster refuses: %s", said).
			Hint("check kubernetes.namespace, and ask the cluster's admin for the Role in Laneward's packaging/kubernetes/rbac.yaml")
	case says("`hostUsers` must be false"):
		return noUserNamespace()
	case says("(Forbidden)", "(Invalid)", " is invalid", "denied the request", "denied request"):
		return fault.Input("the cluster refuses: %s", said).Hint("change the settings that it names, or ask the cluster's admin")
	case says("credential plugin that is not installed"):
		return fault.Input("kubectl's credential plug-in is not on PATH: %s", said).
			Hint("install it; if it is there already and the service runs the lane, run laneward service install again")
	case says(networkFailures()...): // before the login, since a credential plug-in needs the network too
		return unreachable(said)
	case says("Unauthorized", "must be logged in", "provide credentials", "getting credentials"):
		return c.notLoggedIn(said)
	case says("Unable to connect to the server"):
		return unreachable(said)
	}
	return fault.Host("kubectl failed: %s", said).Hint(fault.Doctor)
}

func (c Cluster) notLoggedIn(detail string) error {
	return fault.Input("kubectl is not logged in to the cluster: %s", detail).Hint("log in, until this works: %s auth whoami", c.kubectlForHint())
}

// kubectlForHint returns the start of a command that the person can paste.
func (c Cluster) kubectlForHint() string { return "kubectl --context " + plain.ShellWord(c.Context) }

// networkFailures are kubectl's words for a server that is out of reach or overloaded.
func networkFailures() []string {
	return []string{
		"dial tcp", "was refused", "connection refused", "connection reset", "broken pipe", "no such host", "i/o timeout",
		"handshake timeout", "deadline exceeded", "Client.Timeout", "connection lost", "unexpected EOF", "abnormal closure",
		"unable to handle the request", "etcdserver:",
		"(ServiceUnavailable)", "(Timeout)", "(ServerTimeout)", "(TooManyRequests)", "(InternalError)",
	}
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// aside matches the lines of kubectl's log and its warnings, which come before its error.
var aside = lazyregexp.New(`^([IWE][0-9]{4} [0-9:.]+ |Warning: )`)

// complaint returns what kubectl printed on stderr as one line, without the asides if
// there is more. kubectl repeats its error for each object, so it drops repeated lines.
func complaint(stderr string) string {
	var lines []string
	for line := range strings.SplitSeq(stderr, "\n") {
		if !aside.MatchString(line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return cmp.Or(oneLine(strings.Join(lines, " ")), oneLine(stderr))
}

// oneLine makes text from the cluster fit for a message. Of a long text it keeps
// both ends, since the cause of an error usually comes last.
func oneLine(text string) string {
	const half = 300
	runes := []rune(strings.Join(strings.Fields(plain.Text(text)), " "))
	if len(runes) > 2*half {
		runes = slices.Concat(runes[:half], []rune(" … "), runes[len(runes)-half:])
	}
	return plain.Line(string(runes))
}
