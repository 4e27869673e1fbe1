package postgres

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/stall"
)

// unclaimed is the one role of a prepared data directory. It needs no password,
// and nobody but the host reaches a server before claim has renamed it.
const unclaimed = "laneward_unclaimed"

// word is what can stand between quotes in SQL as it is.
var word = regexp.MustCompile(`^[\w.-]{1,63}$`)

// claimSQL is one transaction that gives a prepared server this login. It
// writes to the catalog, since ALTER ROLE cannot rename the role that runs it.
func (l Login) claimSQL() (string, error) {
	if !word.MatchString(l.Name) || !word.MatchString(l.User) {
		return "", fault.Input("the names of a database and its user are 1 to 63 of A-Za-z0-9._-")
	}
	secret, err := scramSecret(l.Password, []byte(rand.Text()))
	return fmt.Sprintf(`ALTER DATABASE spare RENAME TO "%s"; UPDATE pg_authid SET rolname = '%s', rolpassword = '%s' WHERE rolname = '%s'`,
		l.Name, l.User, secret, unclaimed), err
}

// scramSecret is an ASCII password as pg_authid stores it (RFC 5803).
func scramSecret(password string, salt []byte) (string, error) {
	const iterations = 4096 // some drivers refuse fewer
	salted, err := pbkdf2.Key(sha256.New, password, salt, iterations, sha256.Size)
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), err
}

// claim makes a new server the lane's. It speaks the protocol itself, because
// pgconn cannot be kept from reading the caller's PG variables.
func (s *Server) claim(ctx context.Context) error {
	sql, err := s.Login.claimSQL()
	if err != nil {
		return err
	}
	conn, err := s.dial()
	if err != nil {
		return err
	}
	ctx, cancel := stall.WithTimeout(ctx, readyPatience)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })

	client := greet(conn, unclaimed, "postgres")
	for _, next := range []pgproto3.FrontendMessage{&pgproto3.Query{String: sql}, &pgproto3.Terminate{}} {
		if err := finish(client); err != nil {
			return err
		}
		client.Send(next)
	}
	return client.Flush()
}

// finish sends what is pending, and reads until the server is ready for more.
func finish(client *pgproto3.Frontend) error {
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
