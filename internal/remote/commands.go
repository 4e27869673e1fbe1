package remote

import (
	"net"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/report"
)

// replaceCommands takes out of news the commands that the person would be offered as Laneward's own.
// Home words those again: here, when it judges ownership, and in Lane.Reasons.
func replaceCommands(laneID string, news *wire.News) {
	replaceIn := func(v *lane.Verdict) {
		dropFixes(v.Reasons)
		dropFixes(v.Tests.Reasons)
		for i, blocked := range v.Blocked {
			v.Blocked[i] = withOwnCommand(laneID, blocked)
		}
	}
	dropFixes(news.Lane.AgentResult.Reasons)
	dropFixes(news.Lane.LastFailure)
	if news.Lane.Verdict != nil {
		replaceIn(news.Lane.Verdict)
	}
	for i, judged := range news.Verdicts {
		dropFixes(judged.Result.Reasons)
		replaceIn(&news.Verdicts[i].Verdict)
	}
}

func dropFixes(reasons []lane.Reason) {
	for i := range reasons {
		reasons[i].Fix = ""
	}
}

// withOwnCommand gives b the command that adds its entry. The person may add that at
// one press, so an entry for another host than the one that they are shown is dropped.
func withOwnCommand(laneID string, b lane.Blocked) lane.Blocked {
	if b.Entry == "" {
		return b
	}
	host, _, err := net.SplitHostPort(b.Host)
	if err != nil {
		host = b.Host // a DNS look-up has no port
	}
	switch entry, err := rule.Parse(b.Entry); {
	case err != nil, entry.Wildcard, entry.Host != host:
		b.Entry, b.Fix = "", ""
	case b.Method != "":
		b.Fix = report.AllowRequestCommand(laneID, b.Entry)
	default:
		b.Fix = report.AllowCommand(laneID, b.Entry)
	}
	return b
}
