package bundle

import (
	"math"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestForgedUsage(t *testing.T) {
	used := func(model string, tokens lane.Tokens) lane.Usage {
		return lane.Usage{{Attempt: 1, Models: map[string]lane.Tokens{model: tokens}}}
	}
	var many lane.Usage
	for i := range maxUsageEntries + 1 {
		many = append(many, lane.AttemptUsage{Attempt: i})
	}
	for words, forged := range map[string]Record{
		`"negative" is not a count`: {Usage: used("negative", lane.Tokens{Output: -1})},
		`"huge" is not a count`:     {Usage: used("huge", lane.Tokens{Input: math.MaxInt64})},
		`"cached" is not a count`:   {Usage: used("cached", lane.Tokens{Input: 1, Cached: 2})},
		"over 200 characters":       {Usage: used(strings.Repeat("m", 201), lane.Tokens{})},
		"-1, which is not a cost":   {Usage: lane.Usage{{CostUSD: -1}}},
		"308, which is not a cost":  {Usage: lane.Usage{{CostUSD: math.MaxFloat64}}},
		"attempt 1, which is not":   {Usage: lane.Usage{{Attempt: 1}, {Attempt: 1}}},
		"more than 10000 entries":   {Usage: many},
		"its budget":                {Budget: lane.Budget{Tokens: 1, From: math.MaxInt64}},
	} {
		_, record, _ := openFixture(t)
		record.Usage, record.Budget = forged.Usage, forged.Budget
		wantRefused(t, unpack(t, compress(forge(t, record).tar(t))), words)
	}
}

func TestUsageNeedsNoNewerFormat(t *testing.T) {
	_, record, _ := openFixture(t)
	record.Usage, record.Budget = lane.Usage{{Attempt: 1, CostUSD: 1}}, lane.Budget{Tokens: 5}
	check(t, unpack(t, compress(forge(t, record).tar(t))))
	if version := record.formatVersion(); version != 1 {
		t.Errorf("it needs version %d", version)
	}
}
