package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestServices(t *testing.T) {
	s := newSite(t)
	s.user(`{"database": {"user": "me", "hosts": ["pg"]},
		"services": {"cache": {"kind": "redis", "password": "mine"}, "queue": {"image": "oci:layout", "port": 5672}}}`)
	s.project(`{"database": {"password": "", "name": "shop_test", "ports": [5433]}, "services": {
		"Cache": {"kind": "redis", "name": 1, "hosts": ["Redis.test"]},
		"sql": {"kind": "mysql", "port": 3307, "user": "root", "migrate": ["make", "tables"]},
		"mail": {"image": "example.test/mail:1", "port": 1025, "ports": [8025], "env": {"A": "$HOME", "B": 2}, "command": ["-v"], "volumes": []}}}`)
	got := s.load()
	equal(t, got.Database, Database{Start: new(true),
		Server: Server{User: "me", Password: new(""), Name: "shop_test", Hosts: []string{"pg"}, Ports: []uint16{5433}}})
	equal(t, got.Services, []Service{
		{Key: "queue", Port: 5672, Server: Server{Image: "oci:layout"}},
		{Key: "cache", Kind: Redis, Port: 6379, Server: Server{Name: "1", Hosts: []string{"redis.test"}}},
		{Key: "sql", Kind: MySQL, Port: 3307, Server: Server{User: "root", Migrate: []string{"make", "tables"}}},
		{Key: "mail", Port: 1025, Env: []string{"A=$HOME", "B=2"}, Command: []string{"-v"},
			Server: Server{Image: "example.test/mail:1", Ports: []uint16{8025}}},
	})
	equal(t, got.Declared().Setup, [][]string{{"make", "tables"}})
	warned(t, got, "services.mail.volumes: unknown key")
}

func TestServicesRefused(t *testing.T) {
	var many []string
	for i := range MaxServices + 1 {
		many = append(many, fmt.Sprintf(`"s%d": {"kind": "redis", "port": %d}`, i, 7000+i))
	}
	for services, want := range map[string]string{
		`"a": true`:                                                                  `"kind", or with "image" and "port"`,
		`"a": {"image": "mail"}`:                                                     `"kind", or with "image" and "port"`,
		`"a": {"kind": "postgres"}`:                                                  `under "database"`,
		`"a": {"image": "oci:layout", "port": 1}`:                                    "not a plain image reference",
		`"a": {"image": "mail", "port": 65536}`:                                      "from 1 to 65535",
		`"a": {"image": "mail", "port": 1, "user": "me"}`:                            `go with "kind"`,
		`"a": {"kind": "redis", "name": "shop"}`:                                     "must be a number",
		`"../a": {"kind": "redis"}`:                                                  "not a host name",
		`"a": {"kind": "redis", "hosts": ["10.0.0.1"]}`:                              "not a host name",
		`"a": {"kind": "redis", "hosts": ["a\n::1 b"]}`:                              "not a host name",
		`"a": {"kind": "mysql", "user": "a'; DROP"}`:                                 "letters, digits",
		`"a": {"kind": "mysql", "password": "a\nb"}`:                                 "printable ASCII",
		`"a": {"kind": "redis", "env": ["HOME"]}`:                                    "an object",
		`"a": {"kind": "redis", "env": {"AWS_*": ""}}`:                               "the name of a variable",
		`"a": {"kind": "redis", "env": {"HOME": null}}`:                              "string",
		`"a": {"kind": "redis"}, "b": {"kind": "redis"}`:                             "services.a and services.b both want port 6379",
		`"a": {"kind": "mysql", "ports": [5432]}`:                                    "database and services.a both want port 5432",
		`"a": {"kind": "mysql", "hosts": ["PG"]}`:                                    "database and services.a both want the name pg",
		`"a": {"kind": "redis", "command": ["` + strings.Repeat("x", 70<<10) + `"]}`: "over 64 KiB",
		strings.Join(many, ","):                                                      "8 services at most",
	} {
		s := newSite(t)
		s.project(`{"database": {"hosts": ["pg"]}, "services": {` + services + `}}`)
		_, err := s.Load()
		refused(t, err, want)
	}
}

func TestAServiceMayTakeThePortOfAPostgreSQLThatNoKeyAsksFor(t *testing.T) {
	s := newSite(t)
	s.project(`{"services": {"db": {"image": "example.test/timescale", "port": 5432}}}`)
	equal(t, s.load().Services[0].Port, DatabasePort)
}
