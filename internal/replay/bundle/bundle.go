// Package bundle is the archive that carries a judged lane to another machine:
// a gzipped tar of a manifest and the parts that it lists, in that order.
//
// A bundle is untrusted input. Its parts have fixed names, so nothing in it
// chooses a path. Its checksums show damage, not who wrote it.
package bundle

// Version is the newest format that this package reads, and the one that it writes.
const Version = 1

const (
	format       = "laneward-bundle"
	manifestName = "manifest.json"
	maxManifest  = 64 << 10
)

// A Part is one file of a bundle.
type Part string

// The parts. Source and Change are git objects, as worktree.ExportObjects writes them.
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

// MaxLog is how much of a log a bundle holds.
const MaxLog = 32 << 20

// A slot is the place of a part, and its limit once decompressed.
type slot struct {
	part     Part
	limit    int64
	required bool
}

var slots = []slot{
	{RecordPart, 16 << 20, true},
	{Change, 2 << 30, true},
	{Source, 2 << 30, false},
	{OutputLog, MaxLog, false},
	{GuardLog, MaxLog, false},
	{NetLog, MaxLog, false},
	{Recipe, 48 << 20, false},
	{Image, 8 << 30, false},
	{DatabaseImage, 2 << 30, false},
}

// maxFile is above the sum of all limits.
const maxFile = 15 << 30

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
