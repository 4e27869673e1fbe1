package replay

import (
	"bytes"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/report"
)

// contactedHosts lists, in order, the hosts that a judged lane asked for. It reads
// the lane's network log from the offset from up to where it was at the verdict.
func contactedHosts(l *lane.Lane, from int64) (hosts []string, err error) {
	data, err := logs.Read(logs.Of(l).Net(), from, l.Verdict.Marks.Net)
	if err != nil {
		return nil, err
	}
	summary, err := netlog.Summarize(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for _, traffic := range summary.Hosts {
		if target := report.TargetOf(traffic); target.Host != "" {
			hosts = append(hosts, target.Entry())
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}
