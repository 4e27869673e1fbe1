package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/home"
)

func TestKubernetesComesFromTheTopOfThePersonsFile(t *testing.T) {
	s := newSite(t)
	s.project(`{"kubernetes": {"context": "theirs"}}`)
	equal(t, s.load().Kubernetes, Kubernetes{MaxActive: 20, Keep: 72 * time.Hour})
	warned(t, s.load(), "kubernetes: ignored")

	s.user(`{"kubernetes": {"context": "arn:aws:eks:eu:1:cluster/a", "namespace": "lanes", "registry": "http://10.0.0.5:5000/team/",
		"image": "a.test/runner:1", "max_active": 3, "pull_secret": "pull", "node_selector": {"a.test/pool": "big"},
		"requests": {"cpu": 0.5, "memory": "2Gi"}, "tolerations": ["a.test/pool=big:NoSchedule"], "keep": "1h", "name_space": 1}}`)
	equal(t, s.load().Kubernetes, Kubernetes{
		Context: "arn:aws:eks:eu:1:cluster/a", Namespace: "lanes", Registry: "10.0.0.5:5000/team", PlainHTTP: true,
		Tolerations: []string{"a.test/pool=big:NoSchedule"},
		Image:       "a.test/runner:1", MaxActive: 3, PullSecret: "pull", NodeSelector: map[string]string{"a.test/pool": "big"},
		Requests: map[string]string{"cpu": "0.5", "memory": "2Gi"}, Keep: time.Hour,
	})
	warned(t, s.load(), `nearest known one is "namespace"`)

	s.user(`{"repositories": {"REPO": {"kubernetes": {}}}}`)
	_, err := s.Load()
	refused(t, err, "top of the file")
}

func TestKubernetesRegistries(t *testing.T) {
	s := newSite(t)
	for _, registry := range []string{"a.test", "localhost", "registry:5000", "[::1]:5000/a", "docker.io/me", "https://a.test/b/c"} {
		s.user(`{"kubernetes": {"registry": "` + registry + `"}}`)
		equal(t, s.load().Kubernetes.Registry, strings.TrimPrefix(registry, "https://"))
		equal(t, s.load().Kubernetes.PlainHTTP, false)
	}
}

func TestBadKubernetes(t *testing.T) {
	s := newSite(t)
	for member, want := range map[string]string{
		`"context": "--server=a"`:             "config.json:1: kubernetes.context",
		`"context": ""`:                       "name of a context",
		`"namespace": "-A"`:                   "name of a namespace",
		`"registry": "team/lanes"`:            "HOST[:PORT][/PATH]",
		`"registry": "a.test/lanes:1"`:        "HOST[:PORT][/PATH]",
		`"registry": "me:made-up@a.test"`:     "no login",
		`"image": "--rm"`:                     "image reference",
		`"max_active": 0`:                     "1 to 1000",
		`"max_active": 1.5`:                   "1 to 1000",
		`"pull_secret": "me:made-up"`:         "name of a Secret",
		`"node_selector": ["a"]`:              "an object",
		`"node_selector": {"a b": "c"}`:       "name of a label",
		`"node_selector": {"a": "b,c"}`:       "value of a label",
		`"requests": {"memory": "512m"}`:      "units of Kubernetes",
		`"requests": {"nvidia.com/gpu": "1"}`: "is not cpu",
		`"tolerations": ["a:Never"]`:          "not a taint",
		`"tolerations": [{"key": "a"}]`:       "a list of strings",
		`"keep": 72`:                          "a unit",
	} {
		s.user(`{"kubernetes": {` + member + `}}`)
		_, err := s.Load()
		refused(t, err, want)
		if err != nil && strings.Contains(err.Error(), "made-up") {
			t.Errorf("a secret was quoted: %v", err)
		}
	}
}

func TestKubernetesCheck(t *testing.T) {
	equal(t, defaultKubernetes().IsSet(), false)
	k := Kubernetes{Namespace: "lanes"}
	equal(t, k.IsSet(), true)
	refused(t, k.Check(), "missing: kubernetes.context, kubernetes.registry")
	k.Context, k.Registry = "test", "a.test"
	equal(t, k.Check(), nil)
}

func TestLoadKubernetes(t *testing.T) {
	s := newSite(t)
	dirs := home.Dirs{Config: filepath.Dir(s.UserFile)}
	k, err := LoadKubernetes(dirs)
	s.must(err)
	equal(t, k, defaultKubernetes())

	s.user(`{"limits": "wrong", "kubernetes": {"context": "test"}}`)
	k, err = LoadKubernetes(dirs)
	s.must(err)
	equal(t, k, Kubernetes{Context: "test", MaxActive: 20, Keep: 72 * time.Hour})

	s.user(`{"kubernetes": {"context": "test", "max_active": 0}}`)
	k, err = LoadKubernetes(dirs)
	refused(t, err, "max_active")
	equal(t, k, defaultKubernetes())
}
