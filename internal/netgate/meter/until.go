package meter

import (
	"net/http"
	"strconv"
	"time"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// longestWait is a little more than the longest period of a quota, which is a month.
const longestWait = 32 * 24 * time.Hour

// subscriptionStatus is "rejected" once a Claude subscription's allowance is used up.
const subscriptionStatus = "Anthropic-Ratelimit-Unified-Status"

var (
	delayInMessage = lazyregexp.New(`(?i)(?:try again|retry) in ((?:[\d.]+(?:ms|h|m|s))+|[\d.]+)`)
	dateInMessage  = lazyregexp.New(`regain access on (\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`)
)

// until returns the time that the API names for the end of a limit, or zero. A time that is past,
// or further off than longestWait, counts as none.
func (f *failure) until(cause Cause, now time.Time) time.Time {
	var named []time.Time // the most telling first
	if cause == Quota {
		// Beside these, Retry-After may only say when to ask again.
		if f.header.Get(subscriptionStatus) == "rejected" {
			named = append(named, unixTime(f.header.Get("Anthropic-Ratelimit-Unified-Reset")))
		}
		named = append(named, unixTime(f.resetsAt), after(now, f.resetsIn))
	}
	retryAfter := f.header.Get("Retry-After")
	retryDate, _ := http.ParseTime(retryAfter)
	regained, _ := time.Parse("2006-01-02 at 15:04", firstGroup(dateInMessage.FindStringSubmatch(f.message)))
	named = append(named,
		after(now, f.header.Get("Retry-After-Ms")+"ms"), after(now, retryAfter), retryDate, after(now, f.retryDelay),
		after(now, firstGroup(delayInMessage.FindStringSubmatch(f.message))), regained)
	if f.isThrottled() {
		named = append(named, f.latestReset(now))
	}
	for _, t := range named {
		if isPlausible(t, now) {
			return t
		}
	}
	return time.Time{}
}

func isPlausible(t, now time.Time) bool { return t.After(now) && t.Sub(now) <= longestWait }

// latestReset returns when the rate limits that were hit are all lifted. The headers name a time
// for every limit, also for those with room left.
func (f *failure) latestReset(now time.Time) (latest time.Time) {
	consider := func(isHit bool, reset time.Time) {
		if isHit && isPlausible(reset, now) && reset.After(latest) {
			latest = reset
		}
	}
	for _, limit := range []string{"requests", "tokens", "input-tokens", "output-tokens"} {
		reset, _ := time.Parse(time.RFC3339, f.header.Get("Anthropic-Ratelimit-"+limit+"-Reset"))
		consider(f.header.Get("Anthropic-Ratelimit-"+limit+"-Remaining") == "0", reset)
		// OpenAI gives the limit as the error's type. It may have room left, but too little.
		isHit := f.header.Get("X-Ratelimit-Remaining-"+limit) == "0" || f.is(limit)
		consider(isHit, after(now, f.header.Get("X-Ratelimit-Reset-"+limit)))
	}
	return latest
}

// after returns the time after a delay such as "6m0s", or "20" for seconds. It is zero for any other text.
func after(now time.Time, delay string) time.Time {
	d, err := time.ParseDuration(delay)
	if err != nil {
		d, err = time.ParseDuration(delay + "s")
	}
	if err != nil {
		return time.Time{}
	}
	return now.Add(d)
}

func unixTime(seconds string) time.Time {
	n, err := strconv.ParseUint(seconds, 10, 40)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(n), 0)
}

func firstGroup(match []string) string {
	if match == nil {
		return ""
	}
	return match[1]
}
