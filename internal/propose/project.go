package propose

import (
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/language"
)

// Project is the content of .laneward/project.json.
type Project struct {
	Version        int      `json:"version"`
	AllowedDomains []string `json:"allowed_domains"`
	Image          Image    `json:"image,omitzero"`
	Env            struct {
		Set map[string]string `json:"set"`
	} `json:"env,omitzero"`
	Install  []lane.InstallStep  `json:"install,omitempty"`
	Setup    [][]string          `json:"setup"`
	Database Service             `json:"database,omitzero"`
	Services map[string]*Service `json:"services,omitempty"`
	Checks   struct {
		Lane []language.Check `json:"lane"`
	} `json:"checks"`
}

// Image is the setting "image".
type Image struct {
	Base          string            `json:"base,omitempty"`
	Containerfile string            `json:"containerfile,omitempty"`
	Target        string            `json:"target,omitempty"`
	Args          map[string]string `json:"args,omitempty"`
	Packages      []string          `json:"packages,omitempty"`
}

// Service is an entry of "services", or the setting "database", which has some of the same keys.
type Service struct {
	Kind     string            `json:"kind,omitempty"`
	Image    string            `json:"image,omitempty"`
	Port     int               `json:"port,omitempty"`
	User     string            `json:"user,omitempty"`
	Password *string           `json:"password,omitempty"`
	Name     string            `json:"name,omitempty"`
	Hosts    []string          `json:"hosts,omitempty"`
	Ports    []int             `json:"ports,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Command  []string          `json:"command,omitempty"`
	Migrate  []string          `json:"migrate,omitempty"`
}
