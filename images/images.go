// Package images embeds the recipes of Laneward's images.
package images

import "embed"

// Files holds a build context in each directory.
//
//go:embed agent base lane mysql packages postgres redis runner runner-layer
var Files embed.FS
