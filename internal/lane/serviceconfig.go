package lane

// ServerAccess is how a lane reached its database or another service, as far as the settings said.
type ServerAccess struct {
	User     string   `json:"user,omitempty"`
	Password *string  `json:"password,omitempty"`
	Name     string   `json:"name,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`
	Ports    []uint16 `json:"ports,omitempty"`
}

// ServiceConfig says how one of a lane's services was made.
type ServiceConfig struct {
	Key     string   `json:"key"`
	Kind    string   `json:"kind,omitempty"`
	Port    uint16   `json:"port"`
	Env     []string `json:"env,omitempty"`
	Command []string `json:"command,omitempty"`
	Start   bool     `json:"start,omitempty"`
	Migrate []string `json:"migrate,omitempty"`
	// Shape is the scheme and options of the DATABASE_URL, if that led to this service.
	Shape string      `json:"url_shape,omitempty"`
	Image ImageConfig `json:"image"`
	ServerAccess
}

// Migrations returns the commands that made the tables of the database and then of each service.
func (c *RunConfig) Migrations() (commands [][]string) {
	if db := c.Database; db != nil && len(db.Migrate) > 0 {
		commands = append(commands, db.Migrate)
	}
	for _, service := range c.Services {
		if len(service.Migrate) > 0 {
			commands = append(commands, service.Migrate)
		}
	}
	return commands
}

// DatabaseShape returns the scheme and options of the lane's DATABASE_URL, or "" if it had no database.
func (c *RunConfig) DatabaseShape() string {
	if c.Database != nil {
		return c.Database.Shape
	}
	for _, service := range c.Services {
		if service.Shape != "" {
			return service.Shape
		}
	}
	return ""
}
