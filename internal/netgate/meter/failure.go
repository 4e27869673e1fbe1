package meter

import (
	"net/http"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const (
	statusOverloaded = 529 // Anthropic's
	maxDetails       = 64  // of the names, and of the headers, in one error
)

// A failure is an API's error, from a reply's status and body or from an event.
type failure struct {
	status  int // 0 for an event that gives none
	header  http.Header
	names   []string // its types, codes and reasons, in lower case
	message string
	isCut   bool // message is only the start of a longer one

	// These are times as the body writes them.
	retryDelay, resetsAt, resetsIn string
	isDaily                        bool // a quota for each day is used up
	isZeroQuota                    bool // the account has no share of a quota at all
}

// set stores the value at a path of an event. It reports whether only an error has that path.
func (f *failure) set(path []byte, v value) bool {
	if name, ok := under(path, "/headers/", "/error/headers/"); ok && len(f.header) < maxDetails { // of a WebSocket's error
		if f.header == nil {
			f.header = http.Header{}
		}
		f.header.Set(string(name), v.String())
	}
	if name, ok := under(path, "/error", "/response/error"); ok && (len(name) == 0 || name[0] == '/') {
		f.setInError(string(name), v)
		return string(v.start) != "false"
	}
	switch string(path) {
	case "/status", "/status_code":
		f.status = int(min(figure(v.start), 999))
	case "/code", "/__type":
		f.addName(v.String())
	case "/message", "/Message", "/detail":
		f.setMessage(v)
	}
	return false
}

func (f *failure) setInError(name string, v value) {
	switch name {
	case "", "/message":
		f.setMessage(v)
	case "/code":
		if status := figure(v.start); 400 <= status && status < 600 {
			f.status = int(status)
		}
		f.addName(v.String())
	case "/type", "/status", "/details/reason", "/details/error_code":
		f.addName(v.String())
	case "/details/retryDelay":
		f.retryDelay = v.String()
	case "/resets_at":
		f.resetsAt = v.String()
	case "/resets_in_seconds":
		f.resetsIn = v.String()
	case "/details/violations/quotaId":
		f.isDaily = f.isDaily || strings.Contains(v.String(), "PerDay")
	case "/details/violations/quotaValue":
		f.isZeroQuota = f.isZeroQuota || v.String() == "0"
	}
}

func (f *failure) setMessage(v value) { f.message, f.isCut = v.String(), v.size > maxValue }

func (f *failure) addName(name string) {
	if len(f.names) < maxDetails {
		f.names = append(f.names, strings.ToLower(name))
	}
}

// is reports whether the failure has one of the names, which are in lower case.
func (f *failure) is(names ...string) bool {
	inHeader, _, _ := strings.Cut(strings.ToLower(f.header.Get("X-Amzn-Errortype")), ":")
	return slices.ContainsFunc(names, func(name string) bool { return name == inHeader || slices.Contains(f.names, name) })
}

// Where an API has no code for a case, its message tells. Each pattern holds from the message's
// start, because further on an API may quote the request.
var (
	badKey = lazyregexp.New(`(?i)^(oauth token has been revoked|this organization has been disabled` + // Anthropic
		`|your api key was reported as leaked` + // Gemini
		`|authentication failed|invalid api key|bearer token has expired|the security token included in the request is)`) // Bedrock
	outOfCredit = lazyregexp.New(`(?i)^(your credit balance is too low|you have reached your [a-z ]*usage limits|you're out of extra usage` + // Anthropic
		`|your prepayment credits are depleted|your [a-z ]* has exceeded its [a-z ]*spending cap` + // Gemini
		`|budget has been exceeded|key limit exceeded)`) // LiteLLM, OpenRouter
	neverFits = lazyregexp.New(`(?i)^(request too large|(extra usage is|usage credits are) required)`)
	// These are looked for only in a refusal that is a limit already.
	zeroQuota  = lazyregexp.New(`\blimit: 0(,|\s|$)`)
	dailyLimit = lazyregexp.New(`(?i)\bper day\b`)
)

// says reports whether the message matches pattern, and is the API's own words. Anthropic starts a
// message with the name of any field that it does not know, and a lane that could have it say
// that the credit is spent would hold up every lane with that key.
func (f *failure) says(pattern *lazyregexp.Regexp) bool {
	mayQuote := f.isCut || strings.Contains(f.message, ": Extra inputs are not permitted")
	return !mayQuote && pattern.MatchString(f.message)
}

// refusesKey reports whether the API did not accept the credential. A 403 mostly means that a
// good key may not do this one thing.
func (f *failure) refusesKey() bool {
	return f.status == http.StatusUnauthorized ||
		f.is("authentication_error", "invalid_api_key") || // Anthropic, OpenAI
		f.is("api_key_invalid", "consumer_suspended") || // Gemini
		f.is("unrecognizedclientexception", "expiredtokenexception") || // Bedrock
		(f.status == http.StatusBadRequest || f.status == http.StatusForbidden) && f.says(badKey)
}

// cause returns why the API turns calls away for now, or "" if waiting would not help.
func (f *failure) cause() Cause {
	switch {
	case f.isOutOfQuota():
		return Quota
	case f.isOverload():
		return Overload
	case !f.isThrottled(), neverFits.MatchString(f.message), f.isZeroQuota, zeroQuota.MatchString(f.message):
		return ""
	case f.isDaily, dailyLimit.MatchString(f.message), f.header.Get(subscriptionStatus) == "rejected":
		return Quota
	}
	return RateLimit
}

func (f *failure) isOutOfQuota() bool {
	return f.status == http.StatusPaymentRequired || f.says(outOfCredit) ||
		f.is("billing_error", "enforced_spend_limit_reached") || // Anthropic
		f.is("insufficient_quota", "usage_limit_reached", "credit_balance_exhausted", "billing_hard_limit_reached", // OpenAI
			"organization_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_usage_limit_exceeded") ||
		f.is("servicequotaexceededexception", "budget_exceeded") // Bedrock, LiteLLM
}

func (f *failure) isThrottled() bool {
	if f.is("usage_not_included") { // a 429, but the plan has no such model
		return false
	}
	return f.status == http.StatusTooManyRequests ||
		f.is("rate_limit_error", "rate_limit_exceeded", "too_many_requests", "resource_exhausted", "throttlingexception")
}

// isOverload reports whether the API is unavailable, whatever is asked of it.
//
// 502 and 504 come from a proxy that cannot reach the API behind it, so they count, unless the
// API itself says that this request took too long. A bare 500 does not count: one request can
// cause it each time, and its lane would then wait for ever and hold up the others.
func (f *failure) isOverload() bool {
	if f.is("overloaded_error", "server_is_overloaded", "slow_down", "unavailable", "serviceunavailableexception", "modelnotreadyexception") {
		return true
	}
	switch f.status {
	case http.StatusBadGateway, http.StatusServiceUnavailable, statusOverloaded:
		return true
	case http.StatusGatewayTimeout:
		return !f.is("timeout_error", "deadline_exceeded")
	}
	return false
}
