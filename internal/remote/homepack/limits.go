package homepack

const (
	// MaxSize is the most bytes of file content that an archive can hold.
	MaxSize = 64 << 20
	// MaxArchiveSize is the most bytes that an archive can have.
	MaxArchiveSize = MaxSize + maxOverhead + 2*blockSize

	// maxOverhead is the room for headers and padding. It is enough for about 25,000 entries.
	maxOverhead = 64 << 20
	blockSize   = 512
)

// A cost is the room that some entries take in an archive.
type cost struct{ content, overhead int64 }

// costOf returns the most that one entry can take. Beside its content and names, that is two
// headers, the rest of its PAX records, and the padding after those and after the content.
func costOf(name, target string, size int64) cost {
	size = min(size, MaxSize+1) // so that sparse files cannot overflow a sum
	return cost{content: size, overhead: int64(5*blockSize + len(name) + len(target))}
}

func (c cost) plus(other cost) cost {
	return cost{c.content + other.content, c.overhead + other.overhead}
}

func (c cost) fits() bool { return c.content <= MaxSize && c.overhead <= maxOverhead }
