package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ApprovalStatus is the status of a call that needed approval.
type ApprovalStatus struct {
	Call              Approval
	Decided, Approved bool
	// Answer is what the person wrote beside their decision.
	Answer string
	// Result is set once an approved call has ended.
	Result *Result
}

const checkApprovalName = "check_approval"

func checkApproval() Tool {
	return Tool{
		Name:        checkApprovalName,
		Description: "Learn what became of a call of yours that needed a person's approval. It decides and runs nothing.",
		Parameters:  []Parameter{{Name: "id", Type: "string", Required: true, Description: "The id that the call returned."}},
		run: func(ctx context.Context, h *Host, args Arguments) (string, error) {
			status, err := h.ApprovalStatus(ctx, strings.TrimSpace(args.text("id")))
			if err != nil {
				return "", err
			} else if status == nil {
				return "", errors.New("no call of yours has that id")
			}
			return status.describe(time.Now())
		},
	}
}

// describe returns the call's result, or an error that gives its status if it has not
// run successfully.
func (f *ApprovalStatus) describe(now time.Time) (string, error) {
	answer := ""
	if f.Answer != "" {
		answer = "\nThe person wrote: " + f.Answer
	}
	tool := f.Call.Tool
	switch {
	case !f.Decided && now.Before(f.Call.Expires):
		return "", fmt.Errorf("%s still waits for a person, for up to %s", tool, f.Call.Expires.Sub(now).Round(time.Second))
	case !f.Decided:
		return "", fmt.Errorf("%s did not run, since nobody answered in time", tool)
	case !f.Approved:
		return "", fmt.Errorf("%s was rejected, and did not run%s", tool, answer)
	case f.Result == nil:
		return "", fmt.Errorf("%s was approved, and is running or was interrupted%s", tool, answer)
	case !f.Result.Success:
		return f.Result.Text(), fmt.Errorf("%s was approved, and failed%s", tool, answer)
	}
	return f.Result.Result + answer, nil
}
