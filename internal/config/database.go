package config

// Database says what the settings want of a lane's PostgreSQL.
type Database struct {
	// Start is nil if the server should wait for its first connection; false turns it off.
	Start   *bool
	Image   string
	Migrate []string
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
	return l.reportUnknown(n, "", []string{"image", "migrate"})
}
