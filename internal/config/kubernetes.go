package config

import (
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/distribution/reference"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Kubernetes says where remote lanes run.
type Kubernetes struct {
	Context, Namespace string

	Registry  string // HOST[:PORT][/PATH], where Laneward pushes the images that pods pull
	PlainHTTP bool   // the registry was written as "http://…"
	Image     string // a runner image to use in place of the one that Laneward builds and pushes

	MaxActive    int    // how many remote lanes may run at once
	PullSecret   string // the name of a Secret in the namespace
	NodeSelector map[string]string
	Tolerations  []string          // taints, as KEY[=VALUE][:EFFECT]
	Requests     map[string]string // cpu, memory and ephemeral-storage, as Kubernetes writes them
	Keep         time.Duration     // how long a result waits in its pod

	// Warnings are of unknown keys. Only LoadKubernetes fills them in; Settings has its own.
	Warnings []string
}

const (
	kubernetesKey     = "kubernetes"
	exampleKubernetes = `"kubernetes": {"context": "my-cluster", "namespace": "laneward", "registry": "registry.example.com/laneward"}`
)

func defaultKubernetes() Kubernetes {
	return Kubernetes{MaxActive: 20, Keep: 72 * time.Hour}
}

// IsSet reports whether the person has begun to name a cluster. Check says whether they have finished.
func (k Kubernetes) IsSet() bool {
	return k.Context != "" || k.Namespace != "" || k.Registry != "" || k.Image != ""
}

// Check refuses settings that lack something that a remote lane needs. There is no
// default context, because kubectl's current one may be any cluster, such as production.
func (k Kubernetes) Check() error {
	var missing []string
	if k.Context == "" {
		missing = append(missing, "kubernetes.context")
	}
	if k.Namespace == "" {
		missing = append(missing, "kubernetes.namespace")
	}
	if k.Registry == "" {
		missing = append(missing, "kubernetes.registry")
	}
	if len(missing) == 0 {
		return nil
	}
	return fault.Input("remote lanes need settings that are missing: %s", strings.Join(missing, ", ")).
		Hint("in your own config.json, write %s; kubectl config get-contexts lists your contexts", exampleKubernetes)
}

// LoadKubernetes reads the kubernetes key of the user file, and no other key or
// file. With an error it returns the defaults.
func LoadKubernetes(dirs home.Dirs) (Kubernetes, error) {
	doc, err := readSettingsFile(dirs.ConfigFile())
	if doc == nil {
		return defaultKubernetes(), err
	}
	n := doc.Root.Member(kubernetesKey)
	if n == nil {
		return defaultKubernetes(), nil
	}
	var l loader
	if err := readKubernetes(&l, n); err != nil {
		return defaultKubernetes(), err
	}
	l.Kubernetes.Warnings = l.Warnings
	return l.Kubernetes, nil
}

func readKubernetes(l *loader, n *jsondoc.Node) error {
	if err := requireTopLevel(n); err != nil {
		return err
	}
	if !n.IsObject() {
		return n.MustBe("an object").Hint("write it as %s", exampleKubernetes)
	}
	l.Kubernetes = defaultKubernetes()
	for _, member := range n.Children {
		if err := l.readKubernetesMember(member); err != nil {
			return err
		}
	}
	known := []string{"context", "namespace", "registry", "image", "max_active", "pull_secret", "node_selector", "tolerations", "requests", "keep"}
	return l.reportUnknownKeys(n, "", known)
}

func (l *loader) readKubernetesMember(n *jsondoc.Node) (err error) {
	k := &l.Kubernetes
	switch n.Name {
	case "context":
		k.Context, err = jsondoc.ParseString(n, parseKubeContext)
	case "namespace":
		k.Namespace, err = jsondoc.ParseString(n, parseNamespace)
	case "registry":
		written, _ := n.Scalar.(string)
		k.PlainHTTP = strings.HasPrefix(written, "http://")
		k.Registry, err = jsondoc.ParseString(n, parsePushRegistry)
	case "image":
		k.Image, err = jsondoc.ParseString(n, parseRunnerImage)
	case "max_active":
		k.MaxActive, err = readMaxActive(n)
	case "pull_secret":
		k.PullSecret, err = jsondoc.ParseString(n, parsePullSecret)
	case "node_selector":
		k.NodeSelector, err = readNodeSelector(n)
	case "tolerations":
		k.Tolerations, err = readTolerations(n)
	case "requests":
		k.Requests, err = readRequests(n)
	case "keep":
		k.Keep, err = jsondoc.ParseString(n.NumberAsString(), parseKeep)
	}
	return err
}

// These are the forms that Kubernetes gives to names and labels.
const (
	dnsLabelPattern   = `[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?`
	dnsNamePattern    = dnsLabelPattern + `(\.` + dnsLabelPattern + `)*`
	labelValuePattern = `[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?`
)

var (
	namespaceName  = lazyregexp.New(`^` + dnsLabelPattern + `$`)
	pullSecretName = lazyregexp.New(`^` + dnsNamePattern + `$`)
	nodeLabelName  = lazyregexp.New(`^(` + dnsNamePattern + `/)?` + labelValuePattern + `$`)
	nodeLabelValue = lazyregexp.New(`^(` + labelValuePattern + `)?$`)
	taint          = lazyregexp.New(`^(` + dnsNamePattern + `/)?` + labelValuePattern + `(=(` + labelValuePattern + `)?)?(:(NoSchedule|PreferNoSchedule|NoExecute))?$`)
	cpuQuantity    = lazyregexp.New(`^[0-9]{1,7}(m|\.[0-9]{1,3})?$`)
	// A size must have a unit, and "m" is not one: to Kubernetes, 512m is half a byte.
	sizeQuantity = lazyregexp.New(`^[0-9]{1,7}(\.[0-9]{1,3})?([KMGT]i|[kMGT])$`)
)

// parseKubeContext accepts nearly any text, because providers put colons, slashes and @ in these names.
func parseKubeContext(s string) (string, error) {
	if s == "" || s != strings.TrimSpace(s) || strings.HasPrefix(s, "-") || strings.ContainsFunc(s, unicode.IsControl) {
		return "", fault.Input("%.80q is not the name of a context", s).Hint("give a name that kubectl config get-contexts lists")
	}
	return s, nil
}

func parseNamespace(s string) (string, error) {
	if !namespaceName.MatchString(s) {
		return "", fault.Input("%.80q is not the name of a namespace", s).Hint("use up to 63 lower-case letters, digits and hyphens")
	}
	return s, nil
}

func parsePullSecret(s string) (string, error) {
	if len(s) > 253 || !pullSecretName.MatchString(s) {
		return "", fault.Input("must be the name of a Secret in the namespace, and not its content").
			Hint("make one with: kubectl create secret docker-registry NAME")
	}
	return s, nil
}

// parsePushRegistry returns s without its scheme. Its errors do not quote s, which may hold a password.
func parsePushRegistry(s string) (string, error) {
	registry, isHTTP := strings.CutPrefix(s, "http://")
	if !isHTTP {
		registry = strings.TrimPrefix(s, "https://")
	}
	registry = strings.TrimSuffix(registry, "/")
	// A first part with no dot or port would be taken for an account on Docker Hub.
	host, _, _ := strings.Cut(registry, "/")
	isHost := strings.ContainsAny(host, ".:") || host == "localhost"
	image, err := reference.ParseNormalizedNamed(registry + "/image")
	if err != nil || !isHost || reference.Domain(image) != host {
		return "", fault.Input("must be a registry's HOST[:PORT][/PATH], with no login or tag").
			Hint("write it as registry.example.com/laneward, or as http://10.0.0.5:5000 for one without TLS")
	}
	return registry, nil
}

func parseRunnerImage(s string) (string, error) {
	if _, err := reference.ParseNormalizedNamed(s); err != nil {
		return "", fault.Input("must be an image reference").Hint("write REGISTRY/NAME:TAG, as in registry.example.com/laneward/runner:1")
	}
	return s, nil
}

func readMaxActive(n *jsondoc.Node) (int, error) {
	count, ok := n.Number()
	if !ok || count != math.Trunc(count) || count < 1 || count > 1000 {
		return 0, n.MustBe("a whole number from 1 to 1000")
	}
	return int(count), nil
}

func parseKeep(s string) (time.Duration, error) {
	keep, err := ParseTimeout(s)
	if err != nil || keep > 365*24*time.Hour {
		return 0, fault.Input("%.40q is not a time of up to a year", s).Hint("write a number and a unit, as in 30m or 72h")
	}
	return keep, nil
}

func readNodeSelector(n *jsondoc.Node) (map[string]string, error) {
	if !n.IsObject() {
		return nil, n.MustBe("an object").Hint(`write it as {"pool": "agents"}`)
	}
	selector := map[string]string{}
	for _, label := range n.Children {
		if !nodeLabelName.MatchString(label.Name) {
			return nil, label.Errorf("is not the name of a label").Hint("kubectl get nodes --show-labels lists them")
		}
		value, err := jsondoc.ParseString(label, parseNodeLabelValue)
		if err != nil {
			return nil, err
		}
		selector[label.Name] = value
	}
	return selector, nil
}

func parseNodeLabelValue(s string) (string, error) {
	if !nodeLabelValue.MatchString(s) {
		return "", fault.Input("%.80q is not the value of a label", s).Hint("kubectl get nodes --show-labels lists them")
	}
	return s, nil
}

func readTolerations(n *jsondoc.Node) (taints []string, err error) {
	if !n.IsList() || slices.ContainsFunc(n.Children, (*jsondoc.Node).IsObject) {
		return nil, n.MustBe("a list of strings").Hint(`write it as ["pool=agents:NoSchedule"]`)
	}
	err = n.AppendStrings(&taints, parseTaint)
	return taints, err
}

func parseTaint(s string) (string, error) {
	if !taint.MatchString(s) {
		return "", fault.Input("%.80q is not a taint", s).Hint("write KEY, KEY=VALUE or KEY=VALUE:NoSchedule, as kubectl describe nodes shows it")
	}
	return s, nil
}

func readRequests(n *jsondoc.Node) (map[string]string, error) {
	const hint = `write it as {"cpu": "500m", "memory": "2Gi", "ephemeral-storage": "5Gi"}`
	if !n.IsObject() {
		return nil, n.MustBe("an object").Hint(hint)
	}
	requests := map[string]string{}
	for _, request := range n.Children {
		var form *lazyregexp.Regexp
		switch request.Name {
		case "cpu":
			form = cpuQuantity
		case "memory", "ephemeral-storage":
			form = sizeQuantity
		default:
			return nil, request.Errorf("is not cpu, memory or ephemeral-storage").Hint(hint)
		}
		quantity, _ := request.NumberAsString().Scalar.(string)
		if !form.MatchString(quantity) {
			return nil, request.MustBe("an amount in the units of Kubernetes").Hint(hint)
		}
		requests[request.Name] = quantity
	}
	return requests, nil
}
