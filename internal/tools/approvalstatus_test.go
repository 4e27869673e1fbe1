package tools

import (
	"context"
	"testing"
	"time"
)

func TestCheckApproval(t *testing.T) {
	r := newFixture(t, nil)
	check := func(status *ApprovalStatus) Result {
		r.ApprovalStatus = func(context.Context, string) (*ApprovalStatus, error) { return status, nil }
		return r.call(checkApprovalName, Arguments{"id": "tool:0123456789"})
	}
	for want, status := range map[string]*ApprovalStatus{
		"no call of yours":              nil,
		"still waits":                   {Call: NewApproval("x", nil, time.Now())},
		"nobody answered":               {Call: NewApproval("x", nil, time.Now().Add(-ApprovalTimeout))},
		"not run\nThe person wrote: no": {Decided: true, Answer: "no"},
		"is running":                    {Decided: true, Approved: true},
		"failed\n\nit broke":            {Decided: true, Approved: true, Result: &Result{Error: "it broke"}},
	} {
		contains(t, check(status).Text(), want)
		if check(status).Success {
			t.Errorf("%q counts as a success", want)
		}
	}
	if got := check(&ApprovalStatus{Decided: true, Approved: true, Result: &Result{Success: true, Result: "done"}}); !got.Success || got.Result != "done" {
		t.Errorf("got %+v", got)
	}
	r.MayCreate = false // and so nothing can need approval
	contains(t, check(nil).Error, "there is no tool")
}
