package kind

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/util/environ"
)

// mysql runs MariaDB, or an image that is set up as the official MySQL and MariaDB ones are.
type mysql Settings

// mariadbStorage keeps a new server's files few and small, since each lane gets a copy.
var mariadbStorage = []string{
	"--no-defaults", "--datadir=" + layout.ServiceData, "--skip-name-resolve",
	"--innodb-log-file-size=8M", "--innodb-data-file-path=ibdata1:4M:autoextend", "--loose-innodb-undo-tablespaces=0",
	"--innodb-temp-data-file-path=ibtmp1:3M:autoextend", "--innodb-autoextend-increment=2", "--innodb-use-native-aio=0",
}

func (m mysql) Program(from *engine.Image) server.Program {
	if hasEntrypoint(from) {
		m.Env = environ.Merge(m.Env, m.officialVariables())
		program := anyImage(m).Program(from)
		program.Ready = mysqlIsReady
		return program
	}
	const loginFile = "login.sql"
	argv := slices.Concat([]string{"mariadbd"}, mariadbStorage, []string{"--character-set-server=utf8mb4"})
	for _, option := range options(m.Command, "mysqld", "mariadbd") {
		if name, ok := strings.CutPrefix(option, "--"); ok && !strings.HasPrefix(name, "loose") {
			option = "--loose-" + name // so that one which only MySQL has is a warning
		}
		argv = append(argv, option)
	}
	argv = append(argv, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(int(m.Port)), "--init-file="+layout.ServiceEtc+"/"+loginFile,
		"--tmpdir="+layout.ServiceRun, "--socket="+layout.ServiceRun+"/mysql.sock", "--pid-file="+layout.ServiceRun+"/mysql.pid")
	return server.Program{
		Prepare: slices.Concat([]string{"env", "TMPDIR=" + layout.ServiceRun, "mariadb-install-db"}, mariadbStorage,
			[]string{"--force", "--skip-test-db", "--auth-root-authentication-method=normal"}),
		Argv: argv, Env: m.Env, Files: map[string]string{loginFile: m.loginSQL()},
		Ready: mysqlIsReady, StopSignal: syscall.SIGTERM,
		Needs: `the image must have mariadbd and mariadb-install-db on its PATH, and "command" can hold only the server's options`,
	}
}

// MySQLVariable returns the value that env has for one of the official images'
// variables, such as USER for MYSQL_USER or MARIADB_USER.
func MySQLVariable(env []string, name string) string {
	return cmp.Or(environ.Lookup(env, "MARIADB_"+name), environ.Lookup(env, "MYSQL_"+name))
}

// MySQLRootPassword returns the password that env gives root, or nil if it says nothing of that.
func MySQLRootPassword(env []string) *string {
	password := MySQLVariable(env, "ROOT_PASSWORD")
	if cmp.Or(password, MySQLVariable(env, "ALLOW_EMPTY_PASSWORD"), MySQLVariable(env, "ALLOW_EMPTY_ROOT_PASSWORD")) == "" {
		return nil
	}
	return &password
}

// rootPassword is that of the login, unless the service's variables give root one of its own.
func (m mysql) rootPassword() string {
	if own := MySQLRootPassword(m.Env); own != nil && m.Login.User != "root" {
		return *own
	}
	return m.Login.Password
}

// officialVariables give the login to an image's entrypoint. MariaDB's reads MySQL's names too.
func (m mysql) officialVariables() []string {
	env := []string{"MYSQL_DATABASE=" + m.Login.Name, "MYSQL_TCP_PORT=" + strconv.Itoa(int(m.Port)), "MYSQL_ROOT_PASSWORD=" + m.rootPassword()}
	if m.rootPassword() == "" {
		env = append(env, "MYSQL_ALLOW_EMPTY_PASSWORD=yes")
	}
	if m.Login.User != "root" {
		env = append(env, "MYSQL_USER="+m.Login.User, "MYSQL_PASSWORD="+m.Login.Password)
	}
	return env
}

// loginSQL runs at every start, before the first client is served. Both users may do anything.
func (m mysql) loginSQL() string {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`).Replace
	sql := "SET sql_mode = '';\nDROP USER IF EXISTS root@'127.0.0.1';\n"
	sql += fmt.Sprintf("CREATE DATABASE IF NOT EXISTS `%s`;\n", strings.ReplaceAll(m.Login.Name, "`", "``"))
	for _, login := range []Login{{User: "root", Password: m.rootPassword()}, m.Login} {
		sql += fmt.Sprintf("CREATE OR REPLACE USER '%s'@'%%' IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO '%[1]s'@'%%' WITH GRANT OPTION;\n",
			quote(login.User), quote(login.Password))
	}
	return sql
}

// mysqlIsReady waits for the server's greeting. The port opens before the server has run loginSQL, and the greeting comes after.
func mysqlIsReady(conn net.Conn) bool {
	var header [4]byte
	_, err := io.ReadFull(conn, header[:])
	return err == nil
}
