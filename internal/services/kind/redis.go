package kind

import (
	"io"
	"net"
	"slices"
	"strconv"
	"syscall"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/services/server"
)

// redis runs Redis. It saves its data when it is stopped.
type redis Settings

func (r redis) Program(from *engine.Image) server.Program {
	login := []string{"--port", strconv.Itoa(int(r.Port))}
	switch user, password := r.Login.User, r.Login.Password; {
	case user != "" && password == "":
		login = append(login, "--user", user, "on", "nopass", "~*", "&*", "+@all")
	case user != "":
		login = append(login, "--user", user, "on", ">"+password, "~*", "&*", "+@all")
	case password != "":
		login = append(login, "--requirepass", password)
	}

	if hasEntrypoint(from) {
		program := anyImage(r).Program(from)
		program.Argv, program.Ready = append(program.Argv, login...), redisIsReady
		return program
	}
	return server.Program{
		Argv: slices.Concat([]string{"redis-server"}, options(r.Command, "redis-server", "valkey-server"),
			[]string{"--bind", "127.0.0.1", "--dir", layout.ServiceData}, login),
		Env: r.Env, Ready: redisIsReady, StopSignal: syscall.SIGTERM,
		Needs: `the image must have redis-server on its PATH, and "command" can hold only its options`,
	}
}

// redisIsReady takes any answer for a yes, since the lane may set a password, but that the data is still being read.
func redisIsReady(conn net.Conn) bool {
	if _, err := io.WriteString(conn, "PING\r\n"); err != nil {
		return false
	}
	var reply [len("-LOAD")]byte
	_, err := io.ReadFull(conn, reply[:])
	return err == nil && string(reply[:]) != "-LOAD"
}
