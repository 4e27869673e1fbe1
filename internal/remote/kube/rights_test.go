package kube

import (
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestTheRoleGrantsWhatLacksAsksAbout(t *testing.T) {
	text, err := os.ReadFile("../../../packaging/kubernetes/rbac.yaml")
	must(t, err)
	var role struct {
		Rules []struct {
			APIGroups        []string `yaml:"apiGroups"`
			Resources, Verbs []string
		}
	}
	must(t, yaml.Unmarshal(text, &role)) // the first document
	var granted []right
	for _, rule := range role.Rules {
		if len(rule.APIGroups) != 1 || len(rule.Resources) != 1 {
			t.Fatalf("%+v must have one group and one resource", rule)
		}
		resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
		for _, verb := range rule.Verbs {
			granted = append(granted, right{verb, rule.APIGroups[0], resource, subresource})
		}
	}
	if !slices.Equal(granted, neededRights()) {
		t.Errorf("granted %v\nneeded  %v", granted, neededRights())
	}
}

func TestLacks(t *testing.T) {
	newKubectl(t, `while read -r review; do
		case $review in *'"verb":"create"'*) allowed=false ;; *) allowed=true ;; esac
		echo "{\"status\": {\"allowed\": $allowed}}"
	done`)
	missing, err := cluster.Lacks(t.Context())
	if err != nil || !slices.Equal(missing, []string{"create jobs.batch", "create pods/exec"}) {
		t.Errorf("got %q, %v", missing, err)
	}
	newKubectl(t, "")
	_, err = cluster.Lacks(t.Context())
	wantError(t, err, "cannot be read")
}
