package netgate

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

// fakeSensors report that the lane tried to connect to port, and was refused.
type fakeSensors struct {
	port string
	open atomic.Int32
}

func (s *fakeSensors) SenseConnections(address string) (func() bool, error) {
	return s.sense(strings.HasSuffix(address, ":"+s.port))
}

func (s *fakeSensors) SenseRefusals() (func() bool, error) { return s.sense(true) }

func (s *fakeSensors) sense(sensed bool) (func() bool, error) {
	s.open.Add(1)
	return func() bool {
		s.open.Add(-1)
		return sensed
	}, nil
}

func newSensingFixture(t *testing.T, port string) (*fixture, *fakeSensors) {
	r, sensors := newFixture(t, allow("*.example.test:7"), serverAt("7", serveTCP(t, echo))), &fakeSensors{port: port}
	r.detach()
	r.namespace = newFakeNamespace()
	inside := r.namespace.inside()
	inside.Sensors = sensors
	var err error
	r.detach, err = r.Attach(inside)
	must(t, err)
	return r, sensors
}

func TestAdviceForAnotherPortEndsOnceItIsAllowed(t *testing.T) {
	for port, entry := range map[string]string{"5432": "db.example.test:5432", "4711": "db.example.test:PORT"} {
		r, _ := newSensingFixture(t, port)
		r.lookup("db.example.test")
		r.detach()
		if b := r.Blocked(); len(b) != 1 || b[0].Fix != "laneward allow --lane fix-login "+entry {
			t.Errorf("port %s: blocked %v", port, b)
		}
		must(t, r.Update(allow("*.example.test:7", "db.example.test:"+port)))
		if b := r.Blocked(); len(b) != 0 {
			t.Errorf("port %s, once allowed: blocked %v", port, b)
		}
	}
}

func TestAnAllowedConnectionFreesTheWatchedPorts(t *testing.T) {
	r, sensors := newSensingFixture(t, "")
	r.dialDirect("db.example.test", 7).wantEcho()
	if open := sensors.open.Load(); open != 0 {
		t.Errorf("%d sensors are open", open)
	}
}

func TestWatchesAreBounded(t *testing.T) {
	r, sensors := newSensingFixture(t, "")
	for i := range 3 * maxWatches {
		r.lookup(fmt.Sprintf("n%d.example.test", i))
	}
	if open := int(sensors.open.Load()); open > maxWatches*(len(usualPorts)+1) {
		t.Errorf("%d sensors are open", open)
	}
	eventually(t, "the watches end", func() bool { return sensors.open.Load() == 0 })
}
