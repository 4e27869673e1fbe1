package lane

import (
	"errors"
	"math"
	"net/netip"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/fault"
)

func TestValidateAcceptsValuesUpToTheLimits(t *testing.T) {
	for _, spec := range []Spec{
		{},
		{Brief: "x", Command: []string{"sh", ""}, Model: "deep", Owned: ownership.Owned{"é"}, Env: []string{"A=\n"}, Attempts: 1, CPUs: 0.01, Pids: 1},
		{Brief: strings.Repeat("x", MaxBrief), Publish: []uint16{1, 65535}, Attempts: 100, CPUs: 4096, Pids: 1 << 22},
	} {
		if err := spec.Validate(); err != nil {
			t.Error(err)
		}
	}
}

func TestValidateNamesTheBadField(t *testing.T) {
	gate := netip.MustParseAddrPort(layout.ProxyAddress).Port()
	for field, specs := range map[Field][]Spec{
		FieldBrief:    {{Brief: strings.Repeat("x", MaxBrief+1)}, {Brief: "a\x00"}, {Brief: "\xff"}, {Brief: " \r\n"}},
		FieldCommand:  {{Command: []string{""}}, {Command: []string{"sh", "a\x00"}}, {Command: []string{"\xff"}}},
		FieldModel:    {{Model: "a\n"}, {Model: "\xff"}},
		FieldOwned:    {{Owned: ownership.Owned{"src", "\xff"}}, {Owned: ownership.Owned{"a\x00"}}},
		FieldEnv:      {{Env: []string{"A=\xff"}}},
		FieldMounts:   {{Mounts: []string{"/\xff"}}},
		FieldPublish:  {{Publish: []uint16{0}}, {Publish: []uint16{80, 53}}, {Publish: []uint16{gate}}},
		FieldAttempts: {{Attempts: -1}, {Attempts: 101}},
		FieldCPUs:     {{CPUs: 0.001}, {CPUs: math.NaN()}, {CPUs: math.Inf(1)}},
		FieldPids:     {{Pids: -1}, {Pids: 1<<22 + 1}},
	} {
		for i, spec := range specs {
			err := spec.Validate()
			if bad, ok := errors.AsType[*FieldError](err); !ok || bad.Field != field || !fault.IsInput(err) {
				t.Errorf("%s, case %d: got %v", field, i, err)
			}
		}
	}
}

func TestValidateRefusesAZeroThatWasGiven(t *testing.T) {
	for field, want := range map[Field]string{
		FieldBrief:    "brief is empty",
		FieldAttempts: "attempts must be from 1 to 100",
		FieldCPUs:     "cpus must be from 0.01 to 4096",
		FieldPids:     "pids must be from 1 to 4194304",
	} {
		if err := (Spec{}).Validate(field); err == nil || err.Error() != want {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
