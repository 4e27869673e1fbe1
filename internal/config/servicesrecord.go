package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
)

// Access returns the part of s that a verdict records beside the image and the migration.
func (s Server) Access() lane.ServerAccess {
	return lane.ServerAccess{User: s.User, Password: s.Password, Name: s.Name, Hosts: s.Hosts, Ports: s.Ports}
}

func recordedServer(a lane.ServerAccess, image lane.ImageConfig, migrate []string) Server {
	return Server{Image: image.ID, Migrate: migrate, User: a.User, Password: a.Password, Name: a.Name, Hosts: a.Hosts, Ports: a.Ports}
}

// recordedServers turns the database and the services that a bundle recorded back into settings.
func recordedServers(run lane.RunConfig) (database Database, services []Service) {
	if db := run.Database; db != nil {
		database.Server = recordedServer(db.ServerAccess, db.Image, db.Migrate)
		if db.Start {
			database.Start = new(true)
		}
	}
	for _, s := range run.Services {
		services = append(services, Service{
			Key: s.Key, Kind: s.Kind, Port: s.Port, Env: s.Env, Command: s.Command, Start: s.Start,
			Server: recordedServer(s.ServerAccess, s.Image, s.Migrate),
		})
	}
	return database, services
}

// CheckRecordedServers refuses a bundle's database or services where a settings
// file would be refused. It does not check their images and migrations.
func CheckRecordedServers(run lane.RunConfig) error {
	if len(run.Services) > MaxServices {
		return fmt.Errorf("it has over %d services", MaxServices)
	}
	l := new(loader)
	l.Database, l.Services = recordedServers(run)
	if !l.Database.isWellFormed() {
		return errors.New("its database's login, hosts or ports are not well formed")
	}
	seen := map[string]bool{}
	for _, s := range l.Services {
		if seen[s.Key] || !s.isWellFormed() {
			return fmt.Errorf("its service %.40q is not well formed", s.Key)
		}
		seen[s.Key] = true
	}
	return l.checkServices()
}

// isParsed reports whether parse would accept each of values, and leave it as it is.
func isParsed(parse func(string) (string, error), values ...string) bool {
	return !slices.ContainsFunc(values, func(value string) bool {
		parsed, err := parse(value)
		return err != nil || parsed != value
	})
}

func (s Server) isWellFormed() bool {
	return (s.User == "" || isParsed(ParseLoginName, s.User)) &&
		(s.Name == "" || isParsed(ParseLoginName, s.Name)) &&
		(s.Password == nil || isParsed(ParsePassword, *s.Password)) &&
		max(len(s.Hosts), len(s.Ports)) <= MaxAliases &&
		isParsed(ParseServiceHost, s.Hosts...) &&
		!slices.Contains(s.Ports, 0)
}

func (s Service) isWellFormed() bool {
	for _, entry := range s.Env {
		if name, _, hasValue := strings.Cut(entry, "="); !hasValue || !isParsed(parseVariableName, name) {
			return false
		}
	}
	return isParsed(ParseServiceHost, s.Key) &&
		(s.Kind == "" || isParsed(parseKind, s.Kind)) &&
		s.Port != 0 &&
		isParsed(parseServiceValue, slices.Concat(s.Env, s.Command)...) &&
		s.Server.isWellFormed() &&
		s.checkParts() == nil
}
