package config

import "testing"

func TestParseTokens(t *testing.T) {
	for text, want := range map[string]int64{
		"1": 1, "2000000": 2000000, "2m": 2000000, "500K": 500000, "1.5M": 1500000, "4.35m": 4350000, "0.001k": 1, "1000000m": 1e12,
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

func TestTheTokenLimitIsANumberOrAString(t *testing.T) {
	s := newSite(t)
	for value, want := range map[string]int64{`2000000`: 2000000, `2e6`: 2000000, `"1.5m"`: 1500000, `0`: 0, `"0"`: 0} {
		s.user(`{"limits": {"tokens": ` + value + `}}`)
		equal(t, s.load().Limits.Tokens, want)
	}
	for _, value := range []string{`-1`, `1.5`, `1e30`, `"lots"`, `true`, `[1]`} {
		s.user(`{"limits": {"tokens": ` + value + `}}`)
		_, err := s.Load()
		refused(t, err, "limits.tokens")
	}
}

func TestARepositoryRaisesOrLiftsTheBudgetOnlyAfterTrust(t *testing.T) {
	s := newSite(t)
	s.project(`{"limits": {"tokens": "5m"}}`)
	equal(t, s.load().Limits.Tokens, 5000000)
	s.user(`{"limits": {"tokens": "8m"}}`)
	equal(t, s.load().Limits.Tokens, 5000000)

	s.user(`{"limits": {"tokens": "1m"}}`)
	equal(t, s.load().Limits.Tokens, 1000000)
	warned(t, s.load(), "limits.tokens stays at 1000000; to accept 5000000")
	s.trust()
	equal(t, s.load().Limits.Tokens, 5000000)

	s.project(`{"limits": {"tokens": 0}}`)
	equal(t, s.load().Limits.Tokens, 1000000)
	equal(t, s.trust(), []string{"limits.tokens: no limit in place of 1000000"})
	equal(t, s.load().Limits.Tokens, 0)
}
