package kube

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

var smallJob = Job{Name: "laneward-a", Lane: "a", Image: "runner:1"}

func TestCreateTriesFirst(t *testing.T) {
	kubectl := newKubectl(t, "cat")
	must(t, cluster.Create(t.Context(), smallJob))
	calls := kubectl.calls()
	if len(calls) != 2 || !strings.Contains(calls[0], "--dry-run=server") || !strings.Contains(calls[1], "--dry-run=none") {
		t.Errorf("got %q", calls)
	}
}

func TestCreateRefusesAServerThatDropsFields(t *testing.T) {
	for _, field := range []string{"hostUsers", "procMount"} {
		kubectl := newKubectl(t, `if [ "$3" = get ]; then echo {}; else sed s/`+field+`/dropped/; fi`)
		err := cluster.Create(t.Context(), smallJob)
		wantError(t, err, "drops "+field)
		if !fault.IsInput(err) || strings.Contains(kubectl.read("calls"), "--dry-run=none") {
			t.Errorf("got %v after %q", err, kubectl.calls())
		}
	}
}

func TestCreateDeletesAJobThatLostItsUserNamespace(t *testing.T) {
	kubectl := newKubectl(t, `if [ "$4" = --dry-run=none ]; then sed s/hostUsers/dropped/; else cat; fi`)
	wantError(t, cluster.Create(t.Context(), smallJob), "drops hostUsers")
	if !strings.Contains(kubectl.read("calls"), " delete ") {
		t.Errorf("got %q", kubectl.calls())
	}
}

func TestCreateAgain(t *testing.T) {
	for refusal, want := range map[string]string{
		`(AlreadyExists): jobs.batch "laneward-a" already exists`:           "is not Laneward's",
		`(Forbidden): jobs.batch "laneward-a" is forbidden: exceeded quota`: "exceeded quota",
	} {
		kubectl := newKubectl(t, `if [ "$3" = get ]; then cat "$dir/objects"; else cat "$dir/refusal" >&2; exit 1; fi`)
		kubectl.write(t, "refusal", "Error from server "+refusal)
		kubectl.write(t, "objects", `{"items": [`+string(smallJob.Manifest("lanes"))+`]}`)
		must(t, cluster.Create(t.Context(), smallJob))
		kubectl.write(t, "objects", `{"items": []}`)
		wantError(t, cluster.Create(t.Context(), smallJob), want)
	}
}
