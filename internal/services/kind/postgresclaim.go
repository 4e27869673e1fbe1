package kind

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/laneward/laneward/internal/util/plain"
)

// unclaimedRole is the one role of a prepared data directory. It needs no password,
// and nobody but the host reaches a server before claim has renamed it.
const unclaimedRole = "laneward_unclaimed"

// claimSQL returns one transaction that renames the spare database and the
// unclaimed role to this login's, and sets its password. It writes to the
// catalog, since ALTER ROLE cannot rename the role that runs it.
func claimSQL(l Login) (string, error) {
	if err := l.check(); err != nil {
		return "", err
	}
	secret, err := scramSecret(l.Password, []byte(rand.Text()))
	sql := fmt.Sprintf(`UPDATE pg_authid SET rolname = '%s', rolpassword = '%s' WHERE rolname = '%s'`, l.User, secret, unclaimedRole)
	if exists := slices.Contains([]string{"spare", "postgres", "template0", "template1"}, l.Name); !exists {
		sql = fmt.Sprintf(`ALTER DATABASE spare RENAME TO "%s"; %s`, l.Name, sql)
	}
	return sql, err
}

// scramSecret returns an ASCII password as pg_authid stores it (RFC 5803).
func scramSecret(password string, salt []byte) (string, error) {
	const iterations = 4096 // some drivers refuse fewer
	salted, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored := sha256.Sum256(key("Client Key"))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), err
}

// claim gives a server with newly copied data the lane's login. It speaks the
// protocol itself, because pgconn always reads the caller's PG variables.
func (p postgres) claim(conn net.Conn) error {
	sql, err := claimSQL(p.Login)
	if err != nil {
		return err
	}
	client := beginLogin(conn, unclaimedRole, "postgres")
	for _, next := range []pgproto3.FrontendMessage{&pgproto3.Query{String: sql}, &pgproto3.Terminate{}} {
		if err := awaitReadyForQuery(client); err != nil {
			return err
		}
		client.Send(next)
	}
	return client.Flush()
}

// awaitReadyForQuery sends what is pending, and reads until the server is ready for more.
func awaitReadyForQuery(client *pgproto3.Frontend) error {
	err := client.Flush()
	for err == nil {
		var reply pgproto3.BackendMessage
		reply, err = client.Receive()
		switch reply := reply.(type) {
		case *pgproto3.ReadyForQuery:
			return nil
		case *pgproto3.ErrorResponse:
			return errors.New(plain.Line(reply.Message))
		}
	}
	return err
}
