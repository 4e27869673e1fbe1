package config

import "github.com/laneward/laneward/internal/config/jsondoc"

// DatabasePort is the port on which a lane reaches its PostgreSQL server.
const DatabasePort = 5432

// Database configures a lane's PostgreSQL server.
type Database struct {
	// Start is true to start the server with the lane, and false to have no server.
	// If it is nil, the server starts at the first connection.
	Start *bool
	Server
}

// readDatabase keeps what an earlier layer gave for each key that this one leaves out.
func readDatabase(l *loader, n *jsondoc.Node) error {
	if start, ok := n.Scalar.(bool); ok {
		l.Database.Start = &start
		return nil
	}
	if !n.IsObject() {
		return n.MustBe("an object, true or false").Hint(`write it as {"migrate": ["npm", "run", "db:migrate"]}`)
	}
	l.Database.Start = new(true)
	if err := l.readServer(n, &l.Database.Server); err != nil {
		return err
	}
	return l.reportUnknownKeys(n, "", serverKeys)
}
