package lane

import "strings"

// Name says what was refused, as in "PUT code.example.test/org/app" or "db.example.test:5432".
// The method and the path are the lane's own text.
func (b Blocked) Name() string {
	return strings.TrimPrefix(b.Method+" ", " ") + strings.TrimSuffix(b.Host, ":443") + b.Path
}

// FewBlocked picks the refusals that a person is shown, and counts the rest. It takes
// only the first few that have the same host and reason, so that they leave room for others.
func FewBlocked(all []Blocked) (shown []Blocked, more int) {
	const most, mostAlike = 20, 3
	alike := map[Blocked]int{}
	for _, b := range all {
		kind := Blocked{Host: b.Host, Reason: b.Reason}
		alike[kind]++
		if alike[kind] <= mostAlike && len(shown) < most {
			shown = append(shown, b)
		}
	}
	return shown, len(all) - len(shown)
}
