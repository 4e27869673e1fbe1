// Package quadlet embeds Laneward's Quadlet units.
package quadlet

import _ "embed" // for go:embed

// Database is the template unit of a lane's PostgreSQL, and of its other services.
//
//go:embed laneward-db@.container
var Database string
