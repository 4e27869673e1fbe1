// Package bundle reads and writes the archive that carries a judged lane to another
// machine. It is a gzipped tar that holds a manifest, and then the parts that the
// manifest lists. To write one, call Dir.Put for each part and then Dir.Pack. To read
// one, call Dir.Open.
//
// A bundle is untrusted input. Its parts have fixed names, so nothing in it chooses a
// path. Its checksums reveal damage, but do not prove who wrote it.
package bundle

import (
	"fmt"

	"github.com/laneward/laneward/internal/config"
)

// Version is the newest format that this package reads. It writes the oldest one that can hold the record.
const Version = 2

const (
	formatName       = "laneward-bundle"
	manifestName     = "manifest.json"
	maxManifestBytes = 64 << 10
)

// A Part is one file of a bundle.
type Part string

// The parts. Source and Change are git objects, as transfer.Lane.Export writes them.
const (
	RecordPart    Part = "lane.json"
	Change        Part = "change.objects"
	Source        Part = "source.objects"
	OutputLog     Part = "output.log"
	GuardLog      Part = "git-guard.jsonl"
	NetLog        Part = "net.jsonl"
	Recipe        Part = "recipe.json"
	Image         Part = "image.tar"
	DatabaseImage Part = "database-image.tar"
)

// ServiceImage is the part that holds the image of the record's service with the index i.
func ServiceImage(i int) Part { return Part(fmt.Sprintf("service-image-%d.tar", i+1)) }

// MaxLog is the most bytes of one log that a bundle holds.
const MaxLog = 32 << 20

// A partRule gives a part's largest size once decompressed, and whether a bundle must
// have it.
type partRule struct {
	part     Part
	limit    int64
	required bool
}

// partRules lists the parts in the order that they have in a bundle.
var partRules = append([]partRule{
	{RecordPart, 16 << 20, true},
	{Change, 2 << 30, true},
	{Source, 2 << 30, false},
	{OutputLog, MaxLog, false},
	{GuardLog, MaxLog, false},
	{NetLog, MaxLog, false},
	{Recipe, 48 << 20, false},
	{Image, 8 << 30, false},
	{DatabaseImage, 2 << 30, false},
}, serviceImageRules()...)

func serviceImageRules() (rules []partRule) {
	for i := range config.MaxServices {
		rules = append(rules, partRule{ServiceImage(i), 2 << 30, false})
	}
	return rules
}

// maxFileBytes limits the bundle's file. It is above the sum of the parts' limits.
const maxFileBytes = (15 + 2*config.MaxServices) << 30

type manifest struct {
	Format  string  `json:"format"`
	Version int     `json:"version"`
	Parts   []Entry `json:"parts"`
}

// Entry is what the manifest says of a part.
type Entry struct {
	Name   Part   `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}
