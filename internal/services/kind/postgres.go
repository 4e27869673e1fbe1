package kind

import (
	"crypto/sha256"
	_ "embed" // for go:embed
	"fmt"
	"net"
	"syscall"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/services/server"
)

//go:embed postgres.sh
var postgresScript string

const (
	maxReply         = 4096
	cannotConnectNow = "57P03" // the SQLSTATE of starting, recovering and stopping
)

// postgres runs PostgreSQL by postgresScript, whatever entrypoint the image has.
type postgres Settings

func (p postgres) Program(*engine.Image) server.Program {
	method := "md5" // which takes SCRAM too
	if p.Login.Password == "" {
		method = "trust"
	}
	rules := fmt.Sprintf("host all %s all trust\nhost all,replication all all %s\n", unclaimedRole, method)
	certificate, _ := throwawayCertificate() // without one, the server does not offer TLS
	return server.Program{
		Prepare: []string{"/bin/sh", "-c", postgresScript, "sh", "prepare"},
		Argv:    []string{"/bin/sh", "-c", postgresScript, "sh", "serve"},
		Files:   map[string]string{"pg_hba.conf": rules, "tls.pem": certificate},
		Claim:   p.claim, Login: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", p.Login))),
		Ready: p.acceptsLogins, StopSignal: syscall.SIGINT,
		Needs: "database.image must hold /bin/sh and a PostgreSQL server, version 11 or later",
	}
}

// beginLogin returns a client with a startup message ready to flush. The lane
// controls what its server answers, so the client takes only short replies.
func beginLogin(conn net.Conn, user, database string) *pgproto3.Frontend {
	client := pgproto3.NewFrontend(conn, conn)
	client.SetMaxBodyLen(maxReply)
	client.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30,
		Parameters: map[string]string{"user": user, "database": database}})
	return client
}

// acceptsLogins begins a login, as pg_isready does. It does not finish it, since
// the lane may change its password or drop its database.
func (p postgres) acceptsLogins(conn net.Conn) bool {
	client := beginLogin(conn, p.Login.User, p.Login.Name)
	if client.Flush() != nil {
		return false
	}
	reply, err := client.Receive()
	refusal, refused := reply.(*pgproto3.ErrorResponse)
	return err == nil && (!refused || refusal.Code != cannotConnectNow)
}
