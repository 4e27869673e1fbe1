package config

import "github.com/laneward/laneward/internal/config/jsondoc"

// Database configures a lane's PostgreSQL server.
type Database struct {
	// Start is true to start the server with the lane, and false to have no server.
	// If it is nil, the server starts at the first connection.
	Start   *bool
	Image   string
	Migrate []string // the command that creates the schema
}

func readDatabase(l *loader, n *jsondoc.Node) (err error) {
	if start, ok := n.Scalar.(bool); ok {
		l.Database.Start = &start
		return nil
	}
	if !n.IsObject() {
		return n.MustBe("an object, true or false").Hint(`write it as {"migrate": ["npm", "run", "db:migrate"]}`)
	}
	l.Database.Start = new(true)
	if image := n.Member("image"); image != nil {
		if l.Database.Image, err = jsondoc.ParseString(image, l.parseImage); err != nil {
			return err
		}
	}
	if migrate := n.Member("migrate"); migrate != nil {
		if l.Database.Migrate, err = migrate.Command(); err != nil {
			return err
		}
	}
	return l.reportUnknownKeys(n, "", []string{"image", "migrate"})
}
