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

func TestCompareWithIgnoresLayoutAlone(t *testing.T) {
	for section, wantDiffers := range map[string]bool{
		"{\n\"setup\" : [ [\"a b\"] ] }": false,
		`{"setup": [["ab"]]}`:            true,
	} {
		s := newSite(t)
		s.user(`{"repositories": {"/old": {"setup": [["a b"]]}, "REPO": ` + section + `}}`)
		hasSection, differs := s.CompareSections("/old")
		equal(t, hasSection, true)
		equal(t, differs, wantDiffers)
	}
}
