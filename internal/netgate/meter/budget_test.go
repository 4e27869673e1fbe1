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
		m := newMeter(2 * (askedInput + 400))
		request := ask("asked", `"max_tokens":400`)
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
		finish(second, http.StatusOK, `{"usage":{"input_tokens":1000}}`)
		if err := <-results; !errors.Is(err, ErrOverBudget) {
			t.Errorf("after a large turn: %v", err)
		}
	})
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
