package config

import "testing"

func TestMoveFromRenamesOneSectionAndReplacesNone(t *testing.T) {
	for before, after := range map[string]string{
		`{"repositories": {"/a": {"x": "\""} , "/old/" : {"allowed_domains": ["a.test"]}}}`: `{"repositories": {"/a": {"x": "\""} , "REPO" : {"allowed_domains": ["a.test"]}}}`,
		`{"repositories": {"/old": {}}}`:             `{"repositories": {"REPO": {}}}`,
		`{"repositories": {"/old": {}, "REPO": {}}}`: `{"repositories": {"/old": {}, "REPO": {}}}`,
	} {
		s := newSite(t)
		s.user(before)
		_, err := s.MoveFrom("/old")
		s.must(err)
		equal(t, s.userText(), after)
	}
}
