package kube

import (
	"encoding/json"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestNewNameSuitsAPod(t *testing.T) {
	valid := regexp.MustCompile(`^laneward(-[a-z0-9]+)+$`)
	for _, id := range []string{"Fix_Login.2", "", "--", "é", strings.Repeat("a", 100), strings.Repeat("a", 38) + ".b"} {
		name := NewName(id)
		if !valid.MatchString(name) || len(name+"-abcde") > 63 || name == NewName(id) {
			t.Errorf("%q gives %q", id, name)
		}
	}
}

func TestManifest(t *testing.T) {
	job := Job{Name: "laneward-fix", Lane: "Fix_1", Image: "runner:1", PullSecret: "pull", NodeSelector: map[string]string{"pool": "a"}, Deadline: time.Hour}
	job.Tolerations = []string{"pool=a:NoSchedule", "spot"}
	var manifest fields
	must(t, json.Unmarshal(job.Manifest("lanes"), &manifest))
	text, err := json.Marshal(manifest)
	must(t, err)
	for _, want := range []string{
		`"annotations":{"laneward/lane":"Fix_1"}`, `"namespace":"lanes"`,
		`"labels":{"app.kubernetes.io/managed-by":"laneward","laneward/job":"laneward-fix","laneward/lane":"fix-1"}`,
		`"activeDeadlineSeconds":3600`, `"backoffLimit":0`, `"restartPolicy":"Never"`, `"imagePullSecrets":[{"name":"pull"}]`,
		`"hostUsers":false`, `"privileged":false`, `"runAsNonRoot":true`, `"automountServiceAccountToken":false`,
		`"tolerations":[{"effect":"NoSchedule","key":"pool","operator":"Equal","value":"a"},{"effect":"","key":"spot","operator":"Exists"}]`,
		`"nodeSelector":{"kubernetes.io/arch":"` + runtime.GOARCH + `","kubernetes.io/os":"linux","pool":"a"}`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %s in %s", want, text)
		}
	}
	for _, unwanted := range []string{"hostPath", "hostNetwork", "hostPID", "capabilities", "env", "command"} {
		if strings.Contains(string(text), `"`+unwanted+`"`) {
			t.Errorf("%s is in %s", unwanted, text)
		}
	}
}

func TestResources(t *testing.T) {
	amounts := func(cpu, memory, storage string) map[string]string {
		return map[string]string{"cpu": cpu, "memory": memory, "ephemeral-storage": storage}
	}
	for _, test := range []struct {
		job              Job
		requests, limits map[string]string
	}{
		{Job{Memory: 4 << 30, Disk: 20 << 30}, amounts("250m", "1Gi", "2Gi"), amounts("4", "4Gi", "20Gi")},
		{Job{Memory: 1 << 30, Disk: 500 << 20, CPUs: 1.5}, amounts("1500m", "256Mi", "500Mi"), amounts("1500m", "1Gi", "500Mi")},
		{Job{Memory: 1 << 30, Disk: 1 << 30, Requests: amounts("4500m", "1.1G", "1G")}, amounts("4", "1Gi", "1G"), amounts("4", "1Gi", "1Gi")},
	} {
		want := fields{"requests": test.requests, "limits": test.limits}
		if got := test.job.resources(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
