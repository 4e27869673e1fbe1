package clues

import "testing"

func TestRemains(t *testing.T) {
	const sum, guarded = "total(a, b)\n", "if (cart.isEmpty()) return 0\ntotal(a, b)\n"
	for name, tc := range map[string]struct {
		before, after, later string
		want                 bool
	}{
		"reformatted":                  {sum, guarded, "if (cart.isEmpty()) {\r\n\treturn 0;\r\n}\r\ntotal(a, b);\r\n", true},
		"touched up":                   {sum, guarded, "if (basket.isEmpty()) return 0\n" + sum, true},
		"written anew":                 {sum, guarded, "a ??= 0\n" + sum, false},
		"words that were there before": {"x y\n", "x y x y\n", "x, y\n", false},
		"the file is deleted":          {sum, guarded, "", false},
		"another script":               {"один\n", "два\n", "ДВА!\n", true},
		"a removal that holds":         {guarded, sum, "total(b, a)\n", true},
		"a removal that is undone":     {guarded, sum, "if (cart.isEmpty()) return 1\n" + sum, false},
		"an operator that holds":       {"a < b\n", "a <= b\n", "a <= c\n", true},
		"an operator that is undone":   {"a < b\n", "a <= b\n", "a < c\n", false},
		"only spacing":                 {"a<b\n", "a < b\n", "a  <  c\n", true},
		"not text":                     {"\x00a", "\x00a b", "\x00a b c", false},
	} {
		if got := Remains([]byte(tc.before), []byte(tc.after), []byte(tc.later)); got != tc.want {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
