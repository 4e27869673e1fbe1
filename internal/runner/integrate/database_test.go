package integrate

import (
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestTheChecksGetADatabaseIfAnyLaneHadOne(t *testing.T) {
	db, noDB := new(true), new(false)
	for _, c := range []struct {
		lanes []*bool
		want  string
	}{
		{[]*bool{nil, nil}, ""},
		{[]*bool{noDB, nil}, ""},
		{[]*bool{nil, noDB}, ""},
		{[]*bool{noDB, noDB}, "--no-db"},
		{[]*bool{noDB, nil, db}, "--db"},
	} {
		var job Job
		for _, choice := range c.lanes {
			job.members = append(job.members, &member{lane: &lane.Lane{Spec: lane.Spec{Database: choice}}})
		}
		if got := describeFlags(lane.Spec{Database: job.database()}); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
