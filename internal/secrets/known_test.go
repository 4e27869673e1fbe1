package secrets

import (
	"slices"
	"strings"
	"testing"
)

func TestWhichVariablesAreKnownSecrets(t *testing.T) {
	for entry, want := range map[string]bool{
		"API_KEY=hunter2!": true, "STRIPE=sk_live_4eC39HqLyjWDarjt": true, "HOOK=https://example.test/T0/a1b2c3d4e5f6g7": true,
		"DATABASE_URL=postgres://app:S3cret!x@db/app": true, "DB_PASSWORD=correcthorsebattery": true,
		"DB_PASSWORD=postgres": false, "API_KEY=a1": false, "AUTH_URL=http://localhost:3000": false, "APP_NAME=my-little-service": false,
		"API_URL=https://api.example.test/v1": false, "DATABASE_URL=postgres://app:password@db/app": false, "KEY=laneward-masked-KEY": false,
	} {
		var k Known
		name, value, _ := strings.Cut(entry, "=")
		k.AddVariable(name, value)
		if found, _ := k.FindIn(strings.NewReader("x" + value + "x")); (len(found) > 0) != want {
			t.Errorf("%s: found %v", entry, found)
		}
	}
}

func TestKnownValuesAreFoundAndRedacted(t *testing.T) {
	var k Known
	k.AddEnviron([]string{`BOT_TOKEN=123:a"b/c`, "PWD=/home/a1b2c3d4e5f6g7", "SSH_AUTH_SOCK=/run/agent"})
	k.Add("LONGER", `123:a"b/c-and-more`+"\n")
	text := `123:a"b/c-and-more 123:a\"b/c 123%3Aa%22b%2Fc /home/a1b2c3d4e5f6g7 /run/agent`
	if got, want := k.Redact(text), "******** ******** ******** /home/a1b2c3d4e5f6g7 /run/agent"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	k.Forget("BOT_TOKEN")
	acrossReads := strings.Repeat("x", 1<<20-5) + text
	if found, err := k.FindIn(strings.NewReader(acrossReads)); err != nil || !slices.Equal(found, []string{"LONGER"}) {
		t.Errorf("found %v, %v", found, err)
	}
}
