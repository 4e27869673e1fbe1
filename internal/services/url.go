package services

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// host is where a lane finds its servers.
const host = "127.0.0.1"

// schemes matches the beginning of each kind's URLs, as its drivers write them.
var schemes = map[string]*lazyregexp.Regexp{
	kind.Postgres: lazyregexp.New(`(?i)^((jdbc:|r2dbc:)?postgres(ql)?(\+[a-z0-9_]{1,20})?|postgis|pgsql|ecto)://`),
	kind.MySQL:    lazyregexp.New(`(?i)^((jdbc:|r2dbc:)?(mysql2?|mariadb)(\+[a-z0-9_]{1,20})?|trilogy)://`),
	kind.Redis:    lazyregexp.New(`(?i)^rediss?://`),
}

// plainShapes has each kind's shape for a project that shows none.
var plainShapes = map[string]string{kind.Postgres: "postgresql://", kind.MySQL: "mysql://", kind.Redis: "redis://"}

// unstatedShape is the shape of a project that has no DATABASE_URL. It gives the same
// URL as PostgreSQL's plain shape, but does not say that the project uses PostgreSQL.
const unstatedShape = "postgresql://?"

var (
	// Options that neither name a host or file nor hold a credential.
	harmlessOptions = strings.Fields(`schema currentSchema search_path connection_limit pool pool_size pool_timeout pool_max_conns
		connect_timeout statement_timeout application_name client_encoding charset encoding serverVersion timezone TimeZone
		parseTime serverTimezone`)
	harmlessValue = lazyregexp.New(`^[A-Za-z0-9_.,/-]{1,63}$`)
)

// KindOfURL returns the built-in kind that a URL or a shape is for, or "".
func KindOfURL(address string) string {
	for name, scheme := range schemes {
		if scheme.MatchString(address) {
			return name
		}
	}
	return ""
}

// Shape returns what a project's DATABASE_URL says of its driver and nothing
// else: the scheme and harmless options, as in postgres://?schema=app. It
// returns "" for a URL that is neither PostgreSQL's nor MySQL's.
func Shape(databaseURL string) string {
	if databaseURL == "" || databaseURL == unstatedShape {
		return unstatedShape
	}
	name := KindOfURL(databaseURL)
	if name != kind.Postgres && name != kind.MySQL {
		return ""
	}
	var kept []string
	// What precedes an @ may be a password.
	_, query, _ := strings.Cut(databaseURL[strings.LastIndexByte(databaseURL, '@')+1:], "?")
	for option := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(option, "=")
		switch {
		case name == "sslmode":
			kept = append(kept, "sslmode=disable") // nothing trusts the server's certificate, and there is no network to need TLS on
		case slices.Contains(harmlessOptions, name) && harmlessValue.MatchString(value):
			kept = append(kept, option)
		}
	}
	return strings.TrimSuffix(schemes[name].FindString(databaseURL)+"?"+strings.Join(kept, "&"), "?")
}

// shapeFor returns the shape of a URL if that is for the named kind, and otherwise the kind's plain one.
func shapeFor(name, address string) string {
	if shape := Shape(address); KindOfURL(shape) == name {
		return shape
	}
	return plainShapes[name]
}

// URL leads to the service's database on a server at address.
func (s *Service) URL(address string) string { return s.shapedURL(plainShapes[s.Kind], address) }

// laneURL is the service's URL inside a lane, in the given shape.
func (s *Service) laneURL(shape string) string {
	return s.shapedURL(shape, fmt.Sprintf("%s:%d", host, s.Settings.Port))
}

func (s *Service) shapedURL(shape, address string) string {
	login := s.Settings.Login
	scheme, query, _ := strings.Cut(shape, "://")
	u := url.URL{Scheme: scheme, Host: address, Path: login.Name, RawQuery: strings.TrimPrefix(query, "?")}
	switch {
	case strings.HasPrefix(strings.ToLower(scheme), "jdbc:"): // JDBC takes the login as options
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&user="+url.QueryEscape(login.User)+"&password="+url.QueryEscape(login.Password), "&")
	case login.Password != "":
		u.User = url.UserPassword(login.User, login.Password)
	case login.User != "":
		u.User = url.User(login.User)
	}
	return u.String()
}
