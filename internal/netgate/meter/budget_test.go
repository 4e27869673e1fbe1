package meter

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
)

func TestNoTurnBeginsOnceTheAllowanceIsSpent(t *testing.T) {
	for allowance, turns := range map[int64]int{-5: 0, 0: 0, 1: 1, 67: 1, 68: 2} {
		m := newMeter(allowance)
		for range turns {
			finish(begin(t, m, ask("asked")), http.StatusOK, wholeAnswer)
		}
		signalled(m)
		_, err := m.Begin(t.Context(), Call{}, &Request{})
		if !errors.Is(err, ErrOverBudget) || !m.Reading().OverBudget || !signalled(m) {
			t.Errorf("allowance %d: got %v and %+v", allowance, err, m.Reading())
		}
	}
}

func TestATurnWaitsWhileOthersMaySpendTheAllowance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter(2 * (askedInput + 140_000))
		request := ask("asked", `"max_tokens":140000`)
		first, second := begin(t, m, request), begin(t, m, request)
		results := make(chan error, 1)
		wait := func(ctx context.Context) {
			go func() {
				_, err := m.Begin(ctx, Call{}, requestOf(request))
				results <- err
			}()
			synctest.Wait()
			if len(results) > 0 || m.Reading().OverBudget {
				t.Fatalf("the turn did not wait: %+v", m.Reading())
			}
		}

		ctx, hangUp := context.WithCancel(t.Context())
		wait(ctx)
		hangUp()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("after a hang-up: %v", err)
		}
		wait(t.Context())
		finish(first, http.StatusOK, wholeAnswer)
		if err := <-results; err != nil {
			t.Errorf("after a small turn: %v", err)
		}
		wait(t.Context())
		finish(second, http.StatusOK, `{"usage":{"input_tokens":300000}}`)
		if err := <-results; !errors.Is(err, ErrOverBudget) {
			t.Errorf("after a large turn: %v", err)
		}
	})
}

func TestLongAnswersAtOncePassTheAllowanceByOneTurnAtMost(t *testing.T) {
	const allowance, longAnswer = 500_000, 128_000
	for _, fields := range []string{`"stream":true`, `"max_tokens":1`} {
		m := newMeter(allowance)
		admitted := 0
		for range 100 {
			if turn, _, _ := m.tryBegin(Call{}, requestOf(ask("asked", fields))); turn != nil {
				admitted++
			}
		}
		if spent := admitted * longAnswer; spent < allowance || spent > allowance+longAnswer {
			t.Errorf("%s: %d turns at once may spend %d of %d", fields, admitted, spent, allowance)
		}
	}
}

func TestATurnReservesAllTheOutputThatItMayGet(t *testing.T) {
	for fields, want := range map[string]int64{
		`"stream":true`:                        leastReserved,
		`"max_tokens":1`:                       leastReserved, // the API may go by another field
		`"max_tokens":200000`:                  200_000,
		`"max\u005ftokens":200000`:             200_000,
		`"max_completion_tokens":200000,"n":3`: 600_000,
		`"generationConfig":{"maxOutputTokens":160000,"candidateCount":2}`:   320_000,
		`"generation_config":{"maxOutputTokens":160000,"candidate_count":2}`: 320_000,
		`"generationConfig":{"max_output_tokens":"160000"}`:                  160_000,
	} {
		if got := begin(t, newMeter(Unlimited), ask("asked", fields)).reserved - askedInput; got != want {
			t.Errorf("%s: reserved %d, want %d", fields, got, want)
		}
	}
}

func TestTheRefusalHasTheShapeOfTheAPIsErrors(t *testing.T) {
	for dialect, mark := range map[dialect]string{
		anthropic: `{"type":"error"`, openAI: `{"error":{"type"`, gemini: `{"error":{"code":400`, bedrock: `{"message"`,
	} {
		w := httptest.NewRecorder()
		Call{dialect: dialect}.RefuseOverBudget(w)
		body := w.Body.String()
		if w.Code != http.StatusBadRequest || !json.Valid(w.Body.Bytes()) || !strings.HasPrefix(body, mark) || !strings.Contains(body, ErrOverBudget.Error()) {
			t.Errorf("got %d %s", w.Code, body)
		}
	}
}
