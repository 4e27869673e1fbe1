package config

import "testing"

func TestParseTokens(t *testing.T) {
	for text, want := range map[string]int64{
		"1": 1, "2000000": 2000000, "2m": 2000000, " 500K ": 500000, "1.5M": 1500000, "4.35m": 4350000, "0.001k": 1, "1000000m": 1e12,
	} {
		if got, err := ParseTokens(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"", "0", "0m", "-1", "1.5", "2.000", "2,000", "1.0005k", "2mb", "2g", "$5", "1e6", "m", "NaN", "1000001m", "99999999999999999999",
	} {
		_, err := ParseTokens(text)
		refused(t, err, "500k or 1.5m")
	}
}
