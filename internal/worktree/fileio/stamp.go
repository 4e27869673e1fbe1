package fileio

import (
	"encoding/binary"
	"hash/crc64"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/dirtree"
)

// A Stamp is a digest of an entry's inode, mode, size and times. An ordinary write
// changes it, but one through mmap need not, so it proves nothing about a hostile lane.
type Stamp uint64

// NoStamp stands for an entry that changed so lately that the next change could get the same times.
const NoStamp Stamp = 0

// Is reports whether both stamps are known, and equal.
func (s Stamp) Is(other Stamp) bool { return s != NoStamp && s == other }

// A Stamper makes the stamps of entries that have not changed since it was made.
type Stamper struct{ began unix.Timespec }

// NewStamper returns a Stamper. Call it before reading anything that the stamps are to stand for.
func NewStamper() Stamper {
	// File times come from this clock, which lags behind time.Now. If it fails, nothing gets a stamp.
	var s Stamper
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &s.began)
	return s
}

var stampTable = crc64.MakeTable(crc64.ECMA)

// Of returns an entry's stamp, or NoStamp.
func (s Stamper) Of(stat *unix.Stat_t) Stamp {
	changed := stat.Ctim.Nano()
	if stat.Ctim.Nsec == 0 { // the file system may round to seconds
		changed += int64(2 * time.Second)
	}
	if changed >= s.began.Nano() {
		return NoStamp
	}
	data := make([]byte, 0, 40)
	for _, field := range []uint64{stat.Ino, uint64(stat.Mode), uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano())} {
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	return Stamp(crc64.Checksum(data, stampTable))
}

// OfTrees returns one stamp for all that is at and beneath the paths, which need not exist.
func (s Stamper) OfTrees(paths ...string) Stamp {
	// The order of a walk is not fixed, so the parts are added up. A rename shows in its directory's part.
	sum, known := Stamp(1), true
	add := func(_ int, _ string, stat *unix.Stat_t) error {
		stamp := s.Of(stat)
		sum += stamp
		known = known && stamp != NoStamp
		return nil
	}
	for _, name := range paths {
		if err := dirtree.Walk(unix.AT_FDCWD, name, add); err != nil || !known {
			return NoStamp
		}
	}
	return sum
}
