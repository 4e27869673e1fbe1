package meter

import "cmp"

// bytesPerToken is for estimates. English has about four, and code between three and four.
const bytesPerToken = 3

func estimate(bytes int64) int64 { return min((bytes+bytesPerToken-1)/bytesPerToken, maxFigure) }

// A tally works out the tokens of one turn from its events.
//
// The API's figures are used as far as they go. If it gave none for the input, that is estimated
// from the request's size. Output that came after its last figure is estimated from its size,
// and at no less than one token for an event.
type tally struct {
	model    string // as the reply names it
	hasUsage bool
	usage    usage
	steps    map[string]Tokens

	hasOutput bool
	uncounted int64 // the estimate of the output since the last figure
}

func (t *tally) add(e *event) {
	t.model = cmp.Or(t.model, e.model)
	t.hasOutput = t.hasOutput || e.text > 0
	t.uncounted = sum(t.uncounted, estimate(e.text))
	if e.steps != nil {
		t.steps = e.steps
	}
	if !e.hasUsage {
		return
	}
	t.hasUsage = true
	t.usage.update(e.usage)
	if e.usage.output > 0 || e.steps != nil {
		t.uncounted = 0
	}
}

// reported returns the API's own figures by model. model is that of the turn.
func (t *tally) reported(model string) map[string]Tokens {
	byModel := map[string]Tokens{}
	// The steps are the whole bill. The figures beside them leave out a compaction and an advisor.
	var inSteps Tokens
	for name, tokens := range t.steps {
		addTo(byModel, cmp.Or(name, model), tokens)
		inSteps = inSteps.plus(tokens)
	}
	addTo(byModel, model, t.usage.tokens().beyond(inSteps))
	return byModel
}

// missing returns the estimate of what the API has not reported. input is that of the request.
func (t *tally) missing(input int64) Tokens {
	isFree := t.hasUsage && !t.hasOutput // such as a turn that only warms a connection up
	if isFree || t.usage.tokens().Input > 0 || t.steps != nil {
		input = 0
	}
	return Tokens{Input: input, Output: t.uncounted}
}
