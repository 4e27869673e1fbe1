package config

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// The built-in kinds of service.
const (
	Redis = "redis"
	MySQL = "mysql"
)

// kindPorts has the usual port of each built-in kind.
var kindPorts = map[string]uint16{Redis: 6379, MySQL: 3306}

const (
	// MaxServices bounds what a repository can start, since each service has limits as large as the lane's.
	MaxServices = 8
	// MaxAliases bounds each of a server's lists of hosts and ports.
	MaxAliases = 16
	// maxServiceText bounds a service's variables and command together, in bytes.
	maxServiceText = 64 << 10
)

// Server holds the keys that the database and the services share.
type Server struct {
	Image   string   // "" for the built-in one
	Migrate []string // the command that creates the schema

	// User, Password and Name are the login and the database that the project's tests
	// expect. Without them the lane gets its own. An empty password means that none is asked for.
	User, Name string
	Password   *string

	Hosts []string // further names by which a lane reaches it
	Ports []uint16 // further ports on 127.0.0.1 that lead to it
}

// Service is a server that each lane gets beside its PostgreSQL.
//
// A project file needs no trust to ask for one, as it needs none for database.image:
// the image must be a plain reference, the values are literal, and the container
// gets no network and nothing of the person's.
type Service struct {
	// Key is its key in "services", and a name by which a lane reaches it.
	Key string
	// Kind is Redis, MySQL, or "" for an image that runs its own entrypoint.
	Kind string
	Port uint16
	Env  []string // NAME=VALUE, for the service's container
	// Command replaces the image's. For a kind, it holds further options of the server.
	Command []string
	// Start says to wait for the service before each of the lane's containers starts, and not at its first connection.
	Start bool
	Server
}

var (
	serverKeys  = []string{"image", "migrate", "user", "password", "name", "hosts", "ports"}
	serviceKeys = append([]string{"kind", "port", "env", "command", "start"}, serverKeys...)
)

const exampleServices = `{"cache": {"kind": "redis"}, "mail": {"image": "example.test/mail:1", "port": 1025}}`

// readServices replaces each service of an earlier layer that has the same name.
func readServices(l *loader, n *jsondoc.Node) error {
	if !n.IsObject() {
		return n.MustBe("an object with a key for each service").Hint("write it as %s", exampleServices)
	}
	for _, member := range n.Children {
		service, err := l.readService(member)
		if err != nil {
			return err
		}
		l.Services = slices.DeleteFunc(l.Services, func(s Service) bool { return s.Key == service.Key })
		l.Services = append(l.Services, service)
		if len(l.Services) > MaxServices {
			return member.Errorf("a lane can have %d services at most", MaxServices).Hint("keep those that the checks need")
		}
	}
	return nil
}

func (l *loader) readService(n *jsondoc.Node) (s Service, err error) {
	if s.Key, err = ParseServiceHost(n.Name); err != nil {
		return Service{}, n.Errorf("%w", err)
	}
	if !n.IsObject() || n.Member("kind") == nil && (n.Member("image") == nil || n.Member("port") == nil) {
		return Service{}, n.MustBe(`an object with "kind", or with "image" and "port"`).Hint("write services as %s", exampleServices)
	}
	if err := readText(n.Member("kind"), &s.Kind, parseKind); err != nil {
		return Service{}, err
	}
	s.Port = kindPorts[s.Kind]
	if port := n.Member("port"); port != nil {
		if s.Port, err = readPort(port); err != nil {
			return Service{}, err
		}
	}
	if env := n.Member("env"); env != nil {
		if s.Env, err = readServiceEnv(env); err != nil {
			return Service{}, err
		}
		l.noteVariables(s.Env...)
	}
	if command := n.Member("command"); command != nil {
		if s.Command, err = command.Command(); err != nil {
			return Service{}, err
		}
	}
	if start := n.Member("start"); start != nil {
		if s.Start, err = start.Boolean(); err != nil {
			return Service{}, err
		}
	}
	if err := l.readServer(n, &s.Server); err != nil {
		return Service{}, err
	}
	if err := s.checkParts(); err != nil {
		return Service{}, n.Errorf("%w", err)
	}
	return s, l.reportUnknownKeys(n, "", serviceKeys)
}

// checkParts refuses keys that are each well formed, but do not go together.
func (s Service) checkParts() error {
	switch {
	case s.Kind == "" && (s.User != "" || s.Name != "" || s.Password != nil):
		return fault.Input(`"user", "password" and "name" go with "kind"`).Hint(`give an image its login in "env"`)
	case s.Kind == Redis && strings.Trim(s.Name, "0123456789") != "":
		return fault.Input(`"name" must be a number, since Redis numbers its databases`).Hint(`write it as "name": "1"`)
	case len(strings.Join(slices.Concat(s.Env, s.Command), " ")) > maxServiceText:
		return fault.Input(`"env" and "command" hold over %d KiB`, maxServiceText>>10).Hint("put long texts in the image")
	}
	return nil
}

// readServer sets the fields of s for which the object n has a key.
func (l *loader) readServer(n *jsondoc.Node, s *Server) (err error) {
	if err := readText(n.Member("image"), &s.Image, l.parseImage); err != nil {
		return err
	}
	if migrate := n.Member("migrate"); migrate != nil {
		if s.Migrate, err = migrate.Command(); err != nil {
			return err
		}
	}
	if err := readText(n.Member("user"), &s.User, ParseLoginName); err != nil {
		return err
	}
	if err := readText(n.Member("name"), &s.Name, ParseLoginName); err != nil {
		return err
	}
	if password := n.Member("password"); password != nil {
		s.Password = new(string)
		if err := readText(password, s.Password, ParsePassword); err != nil {
			return err
		}
	}
	if hosts := n.Member("hosts"); hosts != nil {
		if s.Hosts, err = readAliases(hosts, readHost); err != nil {
			return err
		}
	}
	if ports := n.Member("ports"); ports != nil {
		s.Ports, err = readAliases(ports, readPort)
	}
	return err
}

// readText parses n into dst, unless n is nil. A number counts as its digits.
func readText(n *jsondoc.Node, dst *string, parse func(string) (string, error)) (err error) {
	if n != nil {
		*dst, err = jsondoc.ParseString(n.NumberAsString(), parse)
	}
	return err
}

// readAliases reads a list of hosts or of ports.
func readAliases[T any](n *jsondoc.Node, read func(*jsondoc.Node) (T, error)) ([]T, error) {
	if !n.IsList() {
		return nil, n.MustBe("a list").Hint(`write it as "hosts": ["db"] or "ports": [5433]`)
	}
	if len(n.Children) > MaxAliases {
		return nil, n.Errorf("has over %d entries", MaxAliases)
	}
	var list []T
	for _, item := range n.Children {
		value, err := read(item)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	return list, nil
}

func readHost(n *jsondoc.Node) (string, error) { return jsondoc.ParseString(n, ParseServiceHost) }

func readPort(n *jsondoc.Node) (uint16, error) {
	number, _ := n.Number()
	if number != math.Trunc(number) || number < 1 || number > math.MaxUint16 {
		return 0, n.MustBe("a number from 1 to 65535")
	}
	return uint16(number), nil
}

// readServiceEnv takes literal values alone: nothing comes from the person's environment.
func readServiceEnv(n *jsondoc.Node) (env []string, err error) {
	if !n.IsObject() {
		return nil, n.MustBe("an object").Hint(`write it as {"NAME": "value"}`)
	}
	for _, member := range n.Children {
		if _, err := parseVariableName(member.Name); err != nil {
			return nil, member.Errorf("%w", err)
		}
		var value string
		if err := readText(member, &value, parseServiceValue); err != nil {
			return nil, err
		}
		env = append(env, member.Name+"="+value)
	}
	return env, nil
}

func parseServiceValue(s string) (string, error) {
	if strings.ContainsRune(s, 0) {
		return "", errors.New("cannot hold a NUL character")
	}
	return s, nil
}

func parseKind(s string) (string, error) {
	if kindPorts[s] == 0 {
		return "", fault.Input("%.40q is not a built-in kind of service", s).
			Hint(`write "redis" or "mysql", or give "image" and "port"; PostgreSQL is set up under "database"`)
	}
	return s, nil
}

var (
	serviceHost = lazyregexp.New(`^([a-z0-9_][a-z0-9_-]*\.)*[a-z0-9_][a-z0-9_-]*$`)
	loginName   = lazyregexp.New(`^\w[\w.-]{0,62}$`)
	password    = lazyregexp.New(`^[ -~]{0,128}$`)
)

// ParseServiceHost checks a name by which a lane reaches a server, and returns it in lower case.
func ParseServiceHost(s string) (string, error) {
	host := strings.ToLower(s)
	isAddress := strings.Trim(host, "0123456789.") == ""
	if len(host) > 63 || !serviceHost.MatchString(host) || isAddress {
		return "", fault.Input("%.80q is not a host name", s).Hint("use up to 63 letters, digits, dots, hyphens and underscores, as in cache")
	}
	return host, nil
}

// ParseLoginName checks the name of a server's user or database. Such a name needs no escaping between quotes in SQL.
func ParseLoginName(s string) (string, error) {
	if !loginName.MatchString(s) {
		return "", errors.New("must be 1 to 63 letters, digits, dots, hyphens and underscores, and not start with a dot or hyphen")
	}
	return s, nil
}

// ParsePassword checks a server's password. Its error does not quote s.
func ParsePassword(s string) (string, error) {
	if !password.MatchString(s) {
		return "", errors.New("must be up to 128 printable ASCII characters")
	}
	return s, nil
}

// checkServices refuses two servers that want one port or one name, since a lane
// reaches them all on 127.0.0.1. A PostgreSQL that no key asks for gives way.
func (l *loader) checkServices() error {
	ports, hosts := map[uint16]string{}, map[string]string{}
	take := func(key string, wantedPorts []uint16, wantedHosts []string) error {
		for _, port := range wantedPorts {
			if other := ports[port]; other != "" && other != key {
				return fault.Input("%s and %s both want port %d", other, key, port).
					Hint(`a lane reaches every service on 127.0.0.1; change the "port" or "ports" of one of them`)
			}
			ports[port] = key
		}
		for _, host := range wantedHosts {
			if other := hosts[host]; other != "" && other != key {
				return fault.Input("%s and %s both want the name %s", other, key, host).Hint(`remove it from the "hosts" of one of them`)
			}
			hosts[host] = key
		}
		return nil
	}
	if db := l.Database; db.Start != nil && *db.Start {
		if err := take("database", append([]uint16{DatabasePort}, db.Ports...), db.Hosts); err != nil {
			return err
		}
	}
	for _, s := range l.Services {
		if err := take("services."+s.Key, append([]uint16{s.Port}, s.Ports...), append([]string{s.Key}, s.Hosts...)); err != nil {
			return err
		}
	}
	return nil
}
