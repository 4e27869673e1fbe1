package host

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const (
	subUIDs = "/etc/subuid"
	subGIDs = "/etc/subgid"
	// idsNeeded covers every id that images use, up to that of the user "nobody".
	idsNeeded = 65536
	// lowestSubID is where useradd starts its ranges, above the ids of login accounts.
	lowestSubID = 100_000
)

// idRange is one line of subuid(5).
type idRange struct {
	owner        string
	first, count int64
}

func (m *machine) idRanges(file string) []idRange {
	var ranges []idRange
	for line := range strings.Lines(m.read(file)) {
		owner, numbers, _ := strings.Cut(strings.TrimSpace(line), ":")
		r := idRange{owner: owner}
		if _, err := fmt.Sscanf(numbers, "%d:%d", &r.first, &r.count); err == nil && !strings.HasPrefix(owner, "#") {
			ranges = append(ranges, r)
		}
	}
	slices.SortFunc(ranges, func(a, b idRange) int { return cmp.Compare(a.first, b.first) })
	return ranges
}

// idsOf returns the lowest of the engine account's subordinate ids in file, and how
// many it has. The file may give the account by its user name or its uid.
func (m *machine) idsOf(e *engine.Engine, file string) (first, count int64) {
	for _, r := range m.idRanges(file) {
		if r.owner == e.Name || r.owner == strconv.Itoa(e.UID) {
			first = cmp.Or(first, r.first)
			count += r.count
		}
	}
	return first, count
}

// freeIDs finds the lowest range that nobody has, in usermod's notation.
func (m *machine) freeIDs(file string) string {
	first := int64(lowestSubID)
	for _, r := range m.idRanges(file) {
		if r.first < first+idsNeeded {
			first = max(first, r.first+r.count)
		}
	}
	return fmt.Sprintf("%d-%d", first, first+idsNeeded-1)
}

// missingIDOptions returns the usermod options that add the subordinate ids that the
// account lacks, or nil.
func (m *machine) missingIDOptions(e *engine.Engine) []string {
	var options []string
	if _, count := m.idsOf(e, subUIDs); count < idsNeeded {
		options = append(options, "--add-subuids", m.freeIDs(subUIDs))
	}
	if _, count := m.idsOf(e, subGIDs); count < idsNeeded {
		options = append(options, "--add-subgids", m.freeIDs(subGIDs))
	}
	return options
}

var subIDProvider = lazyregexp.New(`(?m)^subid:\s*(\S+)`)

func (m *machine) subordinateIDs(e *engine.Engine) Finding {
	const c check = "subordinate ids"
	if found := subIDProvider.FindStringSubmatch(m.read("/etc/nsswitch.conf")); found != nil && found[1] != "files" {
		return c.ok("left to %s, as /etc/nsswitch.conf says", found[1])
	}
	options := m.missingIDOptions(e)
	if options == nil {
		first, count := m.idsOf(e, subUIDs)
		return c.ok("%d from %d", count, first)
	}
	failure := c.fail("%s needs %d in each of %s and %s", e.Name, idsNeeded, subUIDs, subGIDs)
	if e.ServiceAccount {
		return failure.withFix(runSetup)
	}
	return failure.withFix(m.asRoot("usermod %s %s", strings.Join(options, " "), e.Name) + " && podman system migrate")
}
