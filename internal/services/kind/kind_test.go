package kind

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

func encode(message pgproto3.BackendMessage) string {
	data, _ := message.Encode(nil)
	return string(data)
}

func TestReady(t *testing.T) {
	for _, tc := range []struct {
		kind, reply string
		ready       bool
	}{
		{Postgres, encode(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{"SCRAM-SHA-256"}}), true},
		{Postgres, encode(&pgproto3.ErrorResponse{Code: "28000"}), true},
		{Postgres, encode(&pgproto3.ErrorResponse{Code: cannotConnectNow}), false},
		{Postgres, "E\x7f\xff\xff\xff", false}, // a reply of 2 GB
		{Postgres, "", false},
		{Redis, "+PONG\r\n", true},
		{Redis, "-NOAUTH Authentication required.\r\n", true},
		{Redis, "-LOADING Redis is loading the dataset in memory\r\n", false},
		{Redis, "", false},
	} {
		client, server := net.Pipe()
		go func() {
			_, _ = server.Read(make([]byte, 512))
			_, _ = server.Write([]byte(tc.reply))
			server.Close()
		}()
		if got := New(tc.kind, Settings{}).Program(new(engine.Image)).Ready(client); got != tc.ready {
			t.Errorf("%s that answers %q: ready is %t", tc.kind, tc.reply, got)
		}
		client.Close()
	}
}

func TestClaimRefusesANameThatIsNotPlain(t *testing.T) {
	if sql, err := claimSQL(Login{Name: `a"; DROP DATABASE postgres`, User: "lane"}); err == nil {
		t.Error(sql)
	}
}

func TestAKindsImageWithAnEntrypointGetsTheLoginAsOfficialImagesTakeIt(t *testing.T) {
	official := new(engine.Image)
	official.Config.Entrypoint, official.Config.Cmd = []string{"entrypoint.sh"}, []string{"server"}

	got := New(MySQL, Settings{Port: 3307, Login: Login{Name: "app", User: "root"}, Command: []string{"--option"}}).Program(official)
	if want := "MYSQL_DATABASE=app MYSQL_TCP_PORT=3307 MYSQL_ROOT_PASSWORD= MYSQL_ALLOW_EMPTY_PASSWORD=yes"; strings.Join(got.Env, " ") != want ||
		!got.OwnEntrypoint || !slices.Equal(got.Argv, []string{"entrypoint.sh", "--option"}) {
		t.Errorf("MySQL: %+v", got)
	}
	got = New(Redis, Settings{Port: 6379, Login: Login{Password: "pw"}}).Program(official)
	if strings.Join(got.Argv, " ") != "entrypoint.sh server --port 6379 --requirepass pw" || !got.OwnEntrypoint {
		t.Errorf("Redis: %+v", got)
	}
}
