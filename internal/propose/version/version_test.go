package version

import "testing"

func TestVersions(t *testing.T) {
	for v, want := range map[Range]bool{
		"": true, "*": true, "20": true, "20.x": true, ">=18": true, ">= 18 <21": true, "^18 || ^20.1": true, "18 - 20": true, "~20.5": true, "~=20.1": true, "<=20": true,
		"22": false, ">=20.6": false, ">20": false, ">=18,<20": false, "^18": false, "~20.1": false, "~=20.1.0": false, "!=20.5.*": false, "16 - 18": false,
	} {
		if got := v.Allows("20.5.1"); got != want {
			t.Errorf("%q allows 20.5.1: %v", v, got)
		}
	}
}
