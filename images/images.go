// Package images embeds the recipes of Laneward's images.
package images

import "embed"

// Files holds a build context in each directory.
//
//go:embed base lane mysql packages postgres redis
var Files embed.FS
