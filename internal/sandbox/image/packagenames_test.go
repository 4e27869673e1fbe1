package image

import "testing"

func TestDebiansNamesServeOtherDistributions(t *testing.T) {
	for manager, want := range map[string]string{"dnf": "DNF_PACKAGES=gcc glibc-devel gcc-c++", "apk": "APK_PACKAGES=gcc musl-dev g++"} {
		if got := namesVariable(manager, []string{"gcc", "libc6-dev", "g++"}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
