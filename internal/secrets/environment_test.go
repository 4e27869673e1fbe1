package secrets

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestCheckEnv(t *testing.T) {
	const secret = "hunter2"
	refused := func(entry, hint string) {
		t.Helper()
		err := CheckEnv(entry)
		if !fault.IsInput(err) || !strings.Contains(fault.HintOf(err), hint) || strings.Contains(err.Error()+fault.HintOf(err), secret) {
			t.Errorf("%q: %v (hint %q), want a hint with %q", entry, err, fault.HintOf(err), hint)
		}
	}
	for name := range strings.FieldsSeq(`GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_API_TOKEN GIT_ASKPASS SSH_ASKPASS
		SSH_AUTH_SOCK SSH_AGENT_PID GIT_SSH GIT_SSH_COMMAND GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR
		PGPASSWORD DB_PASSWD CLIENT_SECRET OPENAI_API_KEY AWS_SECRET_ACCESS_KEY SIGNING_PRIVATE_KEY npm_token Git_Dir`) {
		refused(name, "--secret "+name+"=DOMAIN")
		refused(name+"="+secret, "--secret "+name+"=DOMAIN")
	}
	refused("DATABASE_URL", "--secret")
	refused("database_url", "--secret")
	for name := range strings.FieldsSeq(`HOME GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_KEY_0 https_proxy NO_PROXY GH_CONFIG_DIR`) {
		refused(name+"="+secret, "remove "+name)
	}
	for _, entry := range []string{"", "=" + secret, "1A", "A-B=1", "sk-" + secret, "KEY: " + secret, "A\n", "É=1"} {
		refused(entry, "NAME=VALUE")
	}
	refused("A="+secret+"\x00", "")

	for _, entry := range []string{"CI", "_a1=", "A=b=c", "TOKENIZERS_PARALLELISM=false", "GOPROXY=off", "DATABASE_URL=postgres://db/x"} {
		if err := CheckEnv(entry); err != nil {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

func TestEnvironment(t *testing.T) {
	host := []string{
		"TERM=xterm", "LANG=C.UTF-8", "LC_TIME=C", "TZ=UTC", "NAMED=host", "LATER=host", "EMPTY=", "junk",
		"LC_SMUGGLED=x", "TERMINAL=x", "GITHUB_TOKEN=x", "UNNAMED=x", "HOME=/home/x", "GIT_CONFIG_GLOBAL=/x",
	}
	env, missing, err := Environment(host, []string{"NAMED", "EMPTY", "LATER=first", "LATER", "TZ=Asia/Tokyo", "ABSENT", "ABSENT", "SET", "SET=a=b"})
	want := []string{
		"EMPTY=", "GH_CONFIG_DIR=/tmp/laneward-gh", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_SYSTEM=/dev/null",
		"GIT_TERMINAL_PROMPT=0", "LATER=host", "NAMED=host", "PYTHONDONTWRITEBYTECODE=1", "SET=a=b",
		"TERM=xterm", "TZ=Asia/Tokyo",
	}
	if err != nil || !slices.Equal(env, want) || !slices.Equal(missing, []string{"ABSENT"}) {
		t.Errorf("env %q\nmissing %q, error %v", env, missing, err)
	}
	if env, _, err := Environment(host, []string{"GITHUB_TOKEN"}); !fault.IsInput(err) || env != nil {
		t.Errorf("naming a token: %q, %v", env, err)
	}
}
