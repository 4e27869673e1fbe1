package meter

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

func apiError(kind, message string) string {
	return `{"type":"error","error":{"type":"` + kind + `","message":"` + message + `"}}`
}

func geminiError(code int, status, details string) string {
	return "{\n  \"error\": {\n    \"code\": " + strconv.Itoa(code) + ",\n    \"status\": \"" + status + "\",\n    \"details\": [" + details + "]\n  }\n}\n"
}

func TestRefusals(t *testing.T) {
	const day = 24 * time.Hour
	const lowCredit = "Your credit balance is too low to access the Anthropic API."
	unix := func(wait time.Duration) string { return strconv.FormatInt(noon.Add(wait).Unix(), 10) }
	stamp := func(wait time.Duration) string { return noon.Add(wait).Format(time.RFC3339) }
	throttled := apiError("rate_limit_error", "This request would exceed your rate limit")
	for name, test := range map[string]struct {
		status     int
		body       string
		headers    []string
		cause      Cause
		wait       time.Duration
		keyRefused bool
	}{
		"429":                  {status: 429, cause: RateLimit},
		"529":                  {status: 529, body: apiError("overloaded_error", "Overloaded"), cause: Overload},
		"503":                  {status: 503, headers: []string{"Retry-After: 5"}, cause: Overload, wait: 5 * time.Second},
		"a proxy's 502":        {status: 502, body: "<html>\n<style>a {b: c}</style>", cause: Overload},
		"a proxy's 504":        {status: 504, cause: Overload},
		"a request too slow":   {status: 504, body: apiError("timeout_error", "")},
		"500":                  {status: 500, body: apiError("api_error", "Internal server error")},
		"500, with the reason": {status: 500, body: apiError("overloaded_error", ""), cause: Overload},
		"400":                  {status: 400, body: apiError("invalid_request_error", "x: Your credit balance is too low is not a field")},
		"the name of a field":  {status: 400, body: apiError("invalid_request_error", lowCredit+": Extra inputs are not permitted")},
		"a long name":          {status: 400, body: apiError("invalid_request_error", lowCredit+strings.Repeat(" ", maxValue)+": Extra inputs are not permitted")},
		"403":                  {status: 403, body: apiError("permission_error", "")},

		"Retry-After as a date": {status: 429, headers: []string{"Retry-After: " + noon.Add(time.Hour).Format(http.TimeFormat)}, cause: RateLimit, wait: time.Hour},
		"Retry-After-Ms":        {status: 429, headers: []string{"Retry-After: 2", "Retry-After-Ms: 1500"}, cause: RateLimit, wait: 1500 * time.Millisecond},
		"a time in the past":    {status: 429, headers: []string{"Retry-After: -5"}, cause: RateLimit},
		"a time too far off":    {status: 429, headers: []string{"Retry-After: 999999999", "Retry-After-Ms: 99999999999999999999"}, cause: RateLimit},

		"Anthropic's limit that was hit": {status: 429, body: throttled, cause: RateLimit, wait: 20 * time.Second, headers: []string{
			"Anthropic-Ratelimit-Requests-Remaining: 40", "Anthropic-Ratelimit-Requests-Reset: " + stamp(time.Minute),
			"Anthropic-Ratelimit-Input-Tokens-Remaining: 0", "Anthropic-Ratelimit-Input-Tokens-Reset: " + stamp(20*time.Second),
		}},
		"a subscription": {status: 429, body: throttled, cause: Quota, wait: 3 * time.Hour, headers: []string{
			"Retry-After: 60", "Anthropic-Ratelimit-Unified-Status: rejected", "Anthropic-Ratelimit-Unified-Reset: " + unix(3*time.Hour),
		}},
		"a subscription with room left": {status: 429, body: throttled, cause: RateLimit, headers: []string{
			"Anthropic-Ratelimit-Unified-Status: allowed", "Anthropic-Ratelimit-Unified-Reset: " + unix(3*time.Hour),
		}},
		"low credit": {status: 400, body: apiError("invalid_request_error", lowCredit), cause: Quota},
		"402":        {status: 402, cause: Quota},
		"a usage limit": {
			status: 400, cause: Quota, wait: 21*day + 12*time.Hour,
			body: apiError("invalid_request_error", "You have reached your specified workspace API usage limits. You will regain access on 2026-04-01 at 00:00 UTC."),
		},
		"a spend limit":        {status: 429, body: `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, cause: Quota},
		"a context not bought": {status: 429, body: apiError("rate_limit_error", "Extra usage is required for long context requests.")},

		"OpenAI's limit that was hit": {status: 429, body: `{"error":{"type":"tokens","code":"rate_limit_exceeded"}}`, cause: RateLimit, wait: 90 * time.Second, headers: []string{
			"X-Ratelimit-Remaining-Requests: 9", "X-Ratelimit-Reset-Requests: 6h0m0s", "X-Ratelimit-Remaining-Tokens: 12", "X-Ratelimit-Reset-Tokens: 1m30s",
		}},
		"larger than a minute's limit": {status: 429, body: apiError("tokens", "Request too large for gpt on tokens per min (TPM): Limit 30000, Requested 50000.")},
		"insufficient_quota":           {status: 429, body: `{"error":{"code":"insufficient_quota"}}`, cause: Quota},
		"usage_limit_reached":          {status: 429, body: `{"error":{"type":"usage_limit_reached","resets_at":` + unix(2*day) + `}}`, cause: Quota, wait: 2 * day},
		"resets_in_seconds":            {status: 429, body: `{"error":{"type":"usage_limit_reached","resets_in_seconds":60}}`, cause: Quota, wait: time.Minute},
		"usage_not_included":           {status: 429, body: `{"error":{"type":"usage_not_included"}}`},

		"Gemini":                 {status: 429, body: geminiError(429, "RESOURCE_EXHAUSTED", `{"retryDelay":"27.5s"}`), cause: RateLimit, wait: 27500 * time.Millisecond},
		"Gemini, for the day":    {status: 429, body: "[" + geminiError(429, "RESOURCE_EXHAUSTED", `{"violations":[{"quotaId":"RequestsPerDayPerProject"}]}`) + "]", cause: Quota},
		"Gemini, with no quota":  {status: 429, body: `{"error":{"message":"You exceeded your current quota.\n* Quota exceeded for metric: x, limit: 0, model: y"}}`},
		"Gemini, with no credit": {status: 429, body: `{"error":{"message":"Your prepayment credits are depleted. Please go to AI Studio"}}`, cause: Quota},
		"Gemini, at its cap":     {status: 429, body: `{"error":{"message":"Your project has exceeded its monthly spending cap."}}`, cause: Quota},
		"LiteLLM's budget":       {status: 400, body: apiError("budget_exceeded", "ExceededBudget: User=a over budget."), cause: Quota},
		"OpenRouter's key limit": {status: 403, body: `{"error":{"code":403,"message":"Key limit exceeded (total limit)."}}`, cause: Quota},
		"Bedrock":                {status: 429, body: `{"message":"Too many tokens, please wait before trying again."}`, cause: RateLimit},
		"Bedrock, for the day":   {status: 429, body: `{"message":"Too many tokens per day, please wait before trying again."}`, cause: Quota},
		"Bedrock's quota":        {status: 400, headers: []string{"X-Amzn-ErrorType: ServiceQuotaExceededException:http://x/"}, cause: Quota},
		"Bedrock, model loading": {status: 429, headers: []string{"X-Amzn-ErrorType: ModelNotReadyException"}, cause: Overload},

		"in Anthropic's stream": {status: 200, body: sse(messageStart, apiError("overloaded_error", "Overloaded")), cause: Overload},
		"in a Responses stream": {
			status: 200, cause: RateLimit, wait: 11054 * time.Millisecond,
			body: sse(responseCreated, `{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"Please try again in 11.054s. Visit"}}}`),
		},
		"in a flat event":     {status: 200, body: sse(`{"type":"error","code":"server_is_overloaded"}`), cause: Overload},
		"in a Chat stream":    {status: 200, body: sse(chatDelta, `{"error":{"code":429}}`), cause: RateLimit},
		"in Gemini's stream":  {status: 200, body: sse(geminiFirst) + geminiError(503, "UNAVAILABLE", ""), cause: Overload},
		"in Bedrock's stream": {status: 200, body: awsMessage(`{"message":"Slow down"}`, ":message-type", "exception", ":exception-type", "throttlingException"), cause: RateLimit},

		"401":                    {status: 401, keyRefused: true},
		"Gemini's wrong key":     {status: 400, body: geminiError(400, "INVALID_ARGUMENT", `{"reason":"API_KEY_INVALID"}`), keyRefused: true},
		"a leaked key":           {status: 403, body: `{"error":{"message":"Your API key was reported as leaked. Please use another API key."}}`, keyRefused: true},
		"a suspended key":        {status: 403, body: geminiError(403, "PERMISSION_DENIED", `{"reason":"CONSUMER_SUSPENDED"}`), keyRefused: true},
		"a revoked subscription": {status: 403, body: apiError("permission_error", "OAuth token has been revoked. Please obtain a new token."), keyRefused: true},
		"a disabled account":     {status: 400, body: apiError("invalid_request_error", "This organization has been disabled."), keyRefused: true},
		"Bedrock's wrong token":  {status: 403, body: `{"Message":"Authentication failed: Please make sure your API Key is valid."}`, keyRefused: true},
		"Bedrock's other 403":    {status: 403, body: `{"message":"You don't have access to the model."}`, headers: []string{"X-Amzn-ErrorType: AccessDeniedException"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMeter(Unlimited)
			turn := begin(t, m, ask("asked"))
			turn.Sent()
			finish(turn, test.status, test.body, test.headers...)
			got := m.Reading()
			var limit, want Limit
			if got.Limit != nil {
				limit = *got.Limit
				limit.Until = limit.Until.UTC()
			}
			if test.cause != "" {
				want = Limit{Cause: test.cause, Since: noon}
			}
			if test.wait != 0 {
				want.Until = noon.Add(test.wait)
			}
			if limit != want || got.KeyRefused != test.keyRefused || got.Stalled != (test.cause != "") {
				t.Errorf("got %+v with %+v; want %+v", got, limit, want)
			}
			if isNews := test.cause != "" || test.keyRefused; signalled(m) != isNews {
				t.Errorf("signalled is not %v", isNews)
			}
			if test.status != http.StatusOK && (got.ByModel != nil || got.Answered > 0) {
				t.Errorf("a refusal was counted: %+v", got)
			}
		})
	}
}

func TestALimitStandsUntilALaterTurnWithItsModelIsAnswered(t *testing.T) {
	m := newMeter(Unlimited)
	check := func(when string, cause Cause, stalled bool) {
		t.Helper()
		got := m.Reading()
		if got.Stalled != stalled || (got.Limit == nil) != (cause == "") || got.Limit != nil && (got.Limit.Cause != cause || got.Limit.Since != noon) {
			t.Errorf("%s: got %+v with %+v", when, got, got.Limit)
		}
	}
	earlier := begin(t, m, ask("main"))
	earlier.start()
	finish(begin(t, m, ask("main")), http.StatusTooManyRequests, "")
	check("while another turn streams", RateLimit, false)
	finish(earlier, http.StatusOK, wholeAnswer)
	check("after an earlier turn", RateLimit, false)

	m.now = func() time.Time { return noon.Add(time.Minute) }
	finish(begin(t, m, ask("main")), http.StatusOK, sse(messageStart, apiError("overloaded_error", "")))
	check("after a stream that failed at once", Overload, true)
	finish(begin(t, m, ask("main")), http.StatusBadRequest, "")
	check("after a bad request", Overload, true)
	finish(begin(t, m, ask("second")), http.StatusPaymentRequired, "")
	if got := m.Reading().Limit; got.Cause != Quota {
		t.Errorf("the limit that was met last is not %+v", got)
	}
	finish(begin(t, m, ask("second")), http.StatusOK, wholeAnswer)
	check("after another model's answer", Overload, false)

	turn := begin(t, m, ask("main"))
	watch(turn, http.StatusOK, http.NoBody)
	turn.reply.write([]byte(sse(messageStart, textDelta)))
	check("at the first words of an answer", "", false)
}

func TestSideCallsNeitherStallAnAgentNorFreeIt(t *testing.T) {
	large := ask("main") + strings.Repeat(" ", 50<<10)
	m := newMeter(Unlimited)
	finish(begin(t, m, ask("title")), http.StatusTooManyRequests, "")
	signalled(m)
	turn := begin(t, m, large)
	if got := m.Reading(); got.Limit != nil || got.Stalled || !signalled(m) {
		t.Errorf("once the main model is known: %+v", got)
	}
	finish(turn, http.StatusPaymentRequired, "")
	finish(begin(t, m, ask("title")), http.StatusOK, wholeAnswer)
	finish(begin(t, m, ask("title")), http.StatusTooManyRequests, "")
	begin(t, m, ask("title")).start()
	if got := m.Reading(); got.Limit == nil || got.Limit.Cause != Quota || !got.Stalled || got.Answered != 0 {
		t.Errorf("with the main model limited: %+v", got)
	}
	finish(begin(t, m, large), http.StatusOK, wholeAnswer)
	finish(begin(t, m, ask("title")), http.StatusTooManyRequests, "")
	if got := m.Reading(); got.Limit != nil || got.Stalled {
		t.Errorf("with only the side model limited: %+v", got)
	}
}

func TestAnAnswerClearsKeyRefused(t *testing.T) {
	m := newMeter(Unlimited)
	finish(begin(t, m, ask("main")), http.StatusUnauthorized, "")
	finish(begin(t, m, ask("side")), http.StatusOK, sse(responseDone))
	if got := m.Reading(); got.KeyRefused || got.Answered != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestAKeyThatMayNotUseSomeOtherModelIsNotWrong(t *testing.T) {
	large := ask("main") + strings.Repeat(" ", 50<<10)
	m := newMeter(Unlimited)
	finish(begin(t, m, large), http.StatusOK, wholeAnswer)
	finish(begin(t, m, ask("title")), http.StatusUnauthorized, "")
	if m.Reading().KeyRefused {
		t.Error("a side call has made the key a wrong one")
	}
	finish(begin(t, m, large), http.StatusUnauthorized, "")
	if !m.Reading().KeyRefused {
		t.Error("a key that has been revoked is still good")
	}
}
