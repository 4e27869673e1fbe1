package plain

import "testing"

func TestTokens(t *testing.T) {
	for n, want := range map[int64]string{
		0: "0", 999: "999", 1000: "1k", 1239: "1.23k", 45_399: "45.3k", 999_999: "999k", 1_500_000: "1.5M", 1_999_999: "1.99M", 12_345_678_901: "12345M",
	} {
		if got := Tokens(n); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
}
