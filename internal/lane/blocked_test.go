package lane

import (
	"fmt"
	"testing"
)

func TestOneHostCannotCrowdOutOtherRefusals(t *testing.T) {
	var all []Blocked
	for i := range 10 {
		all = append(all, Blocked{Host: "a.test:443", Method: "PUT", Path: fmt.Sprint("/", i), Reason: "no entry"})
	}
	all = append(all, Blocked{Host: "a.test:443", Reason: "another reason"})
	for i := range 30 {
		all = append(all, Blocked{Host: fmt.Sprintf("h%d.test:80", i)})
	}
	shown, more := FewBlocked(all)
	if len(shown) != 20 || more != 21 {
		t.Fatalf("got %d and %d more", len(shown), more)
	}
	for i, want := range []string{"PUT a.test/0", "PUT a.test/1", "PUT a.test/2", "a.test", "h0.test:80"} {
		if got := shown[i].Name(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
