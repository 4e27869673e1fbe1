package propose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/propose/compose"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	// usualPorts gives the port of each built-in server, and of well-known images by the last part of their name.
	usualPorts = map[string]int{
		"postgres": config.DatabasePort, "mysql": 3306, "redis": 6379,
		"mongo": 27017, "rabbitmq": 5672, "memcached": 11211, "nats": 4222, "elasticsearch": 9200, "opensearch": 9200,
		"minio": 9000, "mailhog": 1025, "mailpit": 1025, "clickhouse-server": 8123, "localstack": 4566, "dynamodb-local": 8000,
	}
	// forPeople are images that serve a person's browser or a deployment, and not the tests.
	forPeople = strings.Fields(`adminer pgadmin4 pgweb phpmyadmin redis-commander redisinsight mongo-express kibana
		grafana prometheus nginx traefik caddy portainer watchtower node python golang rust ruby php`)
)

// servers gathers the database and the services of a proposal. A lane has one server of each
// built-in kind, and reaches all on 127.0.0.1, so each name and port leads to only one of them.
type servers struct {
	proposal *Proposal
	root     source.Dir
	hasImage func(ctx context.Context, name string) bool

	byKind map[string]*Service
	hosts  []string // the names that are taken
	ports  []int    // likewise
}

// addServers proposes the servers that the stacks state, and then those that the projects only have a driver for.
func (p *Proposal) addServers(ctx context.Context, root source.Dir, stated []compose.Stack, groups []*group, host Host) {
	s := &servers{proposal: p, root: root, hasImage: host.HasImage, byKind: map[string]*Service{}}
	for _, stack := range stated {
		s.addBuiltIn(ctx, stack)
	}
	for _, project := range projectsOf(groups) {
		for _, server := range project.recipe.Servers {
			if kind := string(server); s.byKind[kind] == nil && server != language.Postgres { // every lane has that
				s.create(kind, kind)
			}
		}
	}
	// Later stacks mostly repeat the first under other names, so only it brings images of its own.
	if len(stated) > 0 {
		for _, service := range stated[0].Services {
			s.addImage(ctx, service)
		}
	}
	for _, project := range projectsOf(groups) {
		s.addMigration(project)
	}
	for _, stack := range stated {
		s.addInitScripts(stack)
	}
}

// addBuiltIn adds the PostgreSQL, MySQL and Redis of a stack. The first stack that has
// a kind decides its login. Later ones only add the names and ports that they reach it by.
func (s *servers) addBuiltIn(ctx context.Context, stack compose.Stack) {
	services := slices.DeleteFunc(slices.Clone(stack.Services), func(c compose.Service) bool { return c.Server == nil })
	if i := slices.IndexFunc(services, func(c compose.Service) bool { return strings.Contains(c.Name, "test") }); i > 0 {
		services[0], services[i] = services[i], services[0]
	}
	for _, stated := range services {
		kind := string(stated.Server.Kind)
		if s.byKind[kind] == nil {
			if s.create(kind, stated.Name) == nil {
				continue
			}
			s.setLogin(ctx, s.byKind[kind], stated)
			s.proposal.setEnv(stack.Env)
			s.proposal.note("lanes get %s as %s has it", kind, stack.Files[0])
		}
		s.addAddresses(s.byKind[kind], stated, stated.Server.Port)
	}
}

// create adds a server of a built-in kind, under name if that is free. It returns nil if its port is not.
func (s *servers) create(kind, name string) *Service {
	if !s.takePort(usualPorts[kind]) {
		return nil
	}
	service := &s.proposal.Project.Database
	if kind != string(language.Postgres) {
		service = &Service{Kind: kind}
		s.put(cmp.Or(s.takeHost(name), s.takeHost(kind), s.takeHost(kind+"-server")), service)
	}
	s.byKind[kind] = service
	return service
}

func (s *servers) put(name string, service *Service) {
	if s.proposal.Project.Services == nil {
		s.proposal.Project.Services = map[string]*Service{}
	}
	s.proposal.Project.Services[name] = service
}

// setLogin gives service the login of a stated server, and its image if that is more than the plain server.
func (s *servers) setLogin(ctx context.Context, service *Service, stated compose.Service) {
	server := stated.Server
	service.User, _ = config.ParseLoginName(server.User)
	service.Name, _ = config.ParseLoginName(server.Database)
	password, err := config.ParsePassword(server.Password)
	if isDefault := server.Kind == compose.Redis && password == ""; err == nil && !isDefault {
		service.Password = &password
	}
	if server.Kind == compose.MySQL && server.RootPassword != "" && server.RootPassword != password {
		service.Env = literalVariables(map[string]string{"MYSQL_ROOT_PASSWORD": server.RootPassword})
	}
	switch {
	case !server.Extended:
	case s.hasImage(ctx, stated.Image):
		service.Image = stated.Image
	default:
		s.proposal.problem("the image %s cannot be pulled here, so lanes get a plain %s in its place", stated.Image, server.Kind)
	}
}

// addAddresses lets a lane reach service by the names of a stated one, and on the ports that lead to its port.
func (s *servers) addAddresses(service *Service, stated compose.Service, port int) {
	for _, name := range slices.Concat([]string{stated.Name}, stated.Aliases) {
		if len(service.Hosts) < config.MaxAliases {
			if host := s.takeHost(name); host != "" {
				service.Hosts = append(service.Hosts, host)
			}
		}
	}
	ports := []int{port}
	for _, mapping := range stated.Ports {
		if mapping.Inside == port {
			ports = append(ports, mapping.Published)
		}
	}
	for _, port := range ports {
		if len(service.Ports) < config.MaxAliases && s.takePort(port) {
			service.Ports = append(service.Ports, port)
		}
	}
}

// addImage adds a stated service that is of no built-in kind, if tests may need it.
func (s *servers) addImage(ctx context.Context, stated compose.Service) {
	product := productOf(stated.Image)
	port := usualPorts[product]
	if port == 0 && len(stated.Ports) > 0 {
		port = stated.Ports[0].Inside
	}
	isPulled := stated.Image != "" && stated.Build == nil
	if stated.Server != nil || !isPulled || port == 0 || len(stated.Profiles) > 0 || slices.Contains(forPeople, product) {
		return
	}
	if !s.hasImage(ctx, stated.Image) {
		s.proposal.problem("lanes have no service %s: its image %s cannot be pulled here", stated.Name, stated.Image)
		return
	}
	name := s.takeHost(stated.Name)
	if name == "" || port == config.DatabasePort || len(s.proposal.Project.Services) == config.MaxServices || !s.takePort(port) {
		s.proposal.note("left out the service %s: its name or port %d is taken, or a lane has too many", stated.Name, port)
		return
	}
	service := &Service{Image: stated.Image, Port: port, Env: literalVariables(stated.Env), Command: stated.Command}
	s.put(name, service)
	s.addAddresses(service, stated, port)
}

// takeHost returns name as the settings spell it, or "" if it is taken or no host name.
func (s *servers) takeHost(name string) string {
	host, err := config.ParseServiceHost(name)
	if err != nil || slices.Contains(s.hosts, host) {
		return ""
	}
	s.hosts = append(s.hosts, host)
	return host
}

// takePort reports whether port was free.
func (s *servers) takePort(port int) bool {
	isFree := port != 0 && !slices.Contains(s.ports, port)
	s.ports = lists.AppendNew(s.ports, port)
	return isFree
}
