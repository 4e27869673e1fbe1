package config

import (
	"strings"
	"testing"
)

func TestToolsAndSearchAreThePersonsAlone(t *testing.T) {
	s := newSite(t)
	const text = `{"tools": {"create_tool": true}, "search": {"url": "HTTP://Search.Test/sx/search/"}}`
	s.project(text)
	if got := s.load(); got.CreateTool || got.Search.URL != "" || len(got.Warnings) != 2 {
		t.Errorf("a repository set %+v", got)
	}
	s.user(text)
	equal(t, s.load().CreateTool, true)
	equal(t, s.load().Search, Search{URL: "http://Search.Test/sx", Entry: "search.test:80"})
	s.user(`{"search": {"image": "searxng/searxng", "settings": "~/sx.yml", "allowed_domains": "A.test, b.test"}}`)
	equal(t, s.load().Search, Search{Image: "searxng/searxng", Port: 8080, SettingsFile: "/home/me/sx.yml", AllowedDomains: []string{"a.test", "b.test"}})
}

func TestBadSearchSettings(t *testing.T) {
	s := newSite(t)
	for search, want := range map[string]string{
		`"http://a.test"`:                             `either "url" or "image"`,
		`{"url": "http://a.test", "image": "x"}`:      `either "url" or "image"`,
		`{"url": "a.test:8888"}`:                      "an http or https URL",
		`{"url": "http://me:hunter2@a.test"}`:         "no login",
		`{"url": "http://"}`:                          "name is empty",
		`{"image": "x", "port": 65536}`:               "1 to 65535",
		`{"image": "x", "allowed_domains": ["@npm"]}`: "a package registry",
	} {
		s.user(`{"search": ` + search + `}`)
		if _, err := s.Load(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", search, err, want)
		}
	}
}
