package postgres

import (
	"strings"
	"testing"
)

func TestRewrite(t *testing.T) {
	l := Login{Name: "db", User: "lane", Password: "pw"}
	for line, want := range map[string]string{
		"DATABASE_URL=": "postgresql://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=postgres://me:real@prod/app":                                                                   "postgres://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=postgresql+asyncpg://${U}:${P}@${H}/app":                                                       "postgresql+asyncpg://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=postgres://me:a?schema=real@prod/app":                                                          "postgres://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=POSTGRES://prod/app?sslmode=require&password=real&host=prod&schema=app&application_name=$(id)": "POSTGRES://lane:pw@127.0.0.1:5432/db?sslmode=disable&schema=app",
		"DATABASE_URL=jdbc:postgresql://prod/app?user=me&password=real":                                              "jdbc:postgresql://127.0.0.1:5432/db?user=lane&password=pw",
		"DATABASE_URL=mysql://me:real@prod/app?sslmode=x":                                                            "",
		"DATABASE_URL=file:./dev.db":                                                                                 "",
		"PGPASSWORD=real":                                                                                            "pw",
		"DATABASE_HOST=prod":                                                                                         "127.0.0.1",
		"DATABASE=x":                                                                                                 "",
	} {
		name, value, _ := strings.Cut(line, "=")
		if got, ok := l.Rewrite(name, value); got != want || ok != (want != "") {
			t.Errorf("%s became %q, want %q", line, got, want)
		}
	}
}

func TestLongIDsGetNamesOfTheirOwn(t *testing.T) {
	long := strings.Repeat("x", 63)
	a, b := NewLogin(long+"a", "one"), NewLogin(long+"b", "two")
	if a.Name == b.Name || a.Password == b.Password || len(a.Name) != 63 || NewLogin("fix", "").Name != "laneward_lane_fix" {
		t.Errorf("got %v and %v", a, b)
	}
}
