package config

// Database configures a lane's PostgreSQL server.
type Database struct {
	// Start is true to start the server with the lane, and false to have no server.
	// If it is nil, the server starts at the first connection.
	Start   *bool
	Image   string
	Migrate []string // the command that creates the schema
}

func readDatabase(l *loader, n *node) (err error) {
	if start, ok := n.scalar.(bool); ok {
		l.Database.Start = &start
		return nil
	}
	if !n.isObject() {
		return n.mustBe("an object, true or false").Hint(`write it as {"migrate": ["npm", "run", "db:migrate"]}`)
	}
	l.Database.Start = new(true)
	if image := n.member("image"); image != nil {
		if l.Database.Image, err = parseString(image, l.parseImage); err != nil {
			return err
		}
	}
	if migrate := n.member("migrate"); migrate != nil {
		if l.Database.Migrate, err = migrate.command(); err != nil {
			return err
		}
	}
	return l.reportUnknownKeys(n, "", []string{"image", "migrate"})
}
