package postgres

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Address is where a lane finds its server.
const Address = host + ":" + port

const host, port = "127.0.0.1", "5432"

// Login is a lane's database and the role that owns it.
type Login struct{ Name, User, Password string }

// NewLogin derives the login of a lane from its id and its random seed.
func NewLogin(laneID, seed string) Login {
	const longest = 63 // PostgreSQL cuts a longer name short
	name := "laneward_lane_" + laneID
	if len(name) > longest {
		name = fmt.Sprintf("%s_%.4x", name[:longest-9], sha256.Sum256([]byte(laneID)))
	}
	return Login{Name: name, User: "lane", Password: fmt.Sprintf("%.16x", sha256.Sum256([]byte("database\x00"+seed)))}
}

// URL leads to the database on a server at address.
func (l Login) URL(address string) string {
	return fmt.Sprintf("postgresql://%s:%s@%s/%s", l.User, l.Password, address, l.Name)
}

var (
	postgresScheme = regexp.MustCompile(`(?i)^((jdbc:|r2dbc:)?postgres(ql)?(\+[a-z0-9_]{1,20})?|postgis|pgsql|ecto)://`)
	// Options that neither name a host or file nor hold a credential.
	harmlessOptions = strings.Fields(`schema currentSchema search_path connection_limit pool pool_size pool_timeout pool_max_conns
		connect_timeout statement_timeout application_name client_encoding charset encoding serverVersion timezone TimeZone`)
	harmlessValue = regexp.MustCompile(`^[A-Za-z0-9_.,/-]{1,63}$`)
)

// Shape returns what a project's DATABASE_URL says of its driver and nothing
// else: the scheme and harmless options, as in postgres://?schema=app. It
// returns "" for a URL that is not PostgreSQL's.
func Shape(databaseURL string) string {
	if databaseURL == "" {
		return "postgresql://"
	}
	scheme := postgresScheme.FindString(databaseURL)
	var kept []string
	// What precedes an @ may be a password.
	_, query, _ := strings.Cut(databaseURL[strings.LastIndexByte(databaseURL, '@')+1:], "?")
	for option := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(option, "=")
		switch {
		case name == "sslmode":
			kept = append(kept, "sslmode=disable") // the server has no TLS, and no network to need it on
		case slices.Contains(harmlessOptions, name) && harmlessValue.MatchString(value):
			kept = append(kept, option)
		}
	}
	if scheme == "" || len(kept) == 0 {
		return scheme
	}
	return scheme + "?" + strings.Join(kept, "&")
}

// shapedURL returns the lane's URL with the scheme and options of shape, a result of Shape.
func (l Login) shapedURL(shape string) string {
	scheme, query, _ := strings.Cut(shape, "://")
	u := url.URL{Scheme: scheme, User: url.UserPassword(l.User, l.Password), Host: Address, Path: l.Name, RawQuery: strings.TrimPrefix(query, "?")}
	if strings.HasPrefix(strings.ToLower(scheme), "jdbc:") { // JDBC takes the login as options
		u.User = nil
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&user="+l.User+"&password="+l.Password, "&")
	}
	return u.String()
}

// Env returns the variables that lead a lane's programs to the database.
func (l Login) Env(shape string) []string {
	return []string{
		"DATABASE_URL=" + l.shapedURL(shape),
		"PGHOST=" + host, "PGPORT=" + port, "PGDATABASE=" + l.Name, "PGUSER=" + l.User, "PGPASSWORD=" + l.Password, "PGSSLMODE=disable",
		"DATABASE_HOST=" + host, "DATABASE_PORT=" + port, "DATABASE_NAME=" + l.Name, "DATABASE_USER=" + l.User, "DATABASE_PASSWORD=" + l.Password,
	}
}

// Rewrite gives the lane's value for a variable of a .env file, if it is one of Env's.
func (l Login) Rewrite(name, value string) (string, bool) {
	shape := Shape("")
	if name == "DATABASE_URL" {
		shape = Shape(value)
		if shape == "" {
			return "", false
		}
	}
	for _, entry := range l.Env(shape) {
		if own, ok := strings.CutPrefix(entry, name+"="); ok {
			return own, true
		}
	}
	return "", false
}
