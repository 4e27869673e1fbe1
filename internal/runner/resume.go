package runner

import (
	"cmp"
	"context"

	"github.com/laneward/laneward/internal/util/fault"
)

// resume amends an existing lane by req, and plans it.
func (h *hold) resume(ctx context.Context, req Request) (*plan, error) {
	if err := h.sameOrigin(ctx, req); err != nil {
		return nil, err
	}
	if restacking := h.lane.Origin != "" && !h.lane.Stacked; !restacking {
		if err := h.checkWorktree(); err != nil {
			return nil, err
		}
	}
	if err := h.recoverRefusals(); err != nil {
		return nil, err
	}
	h.lane.Accept(req.Accept)
	spec := req.Spec
	spec.Allow = nil
	if err := h.amend(ctx, h.lane, spec); err != nil {
		return nil, err
	}
	if err := h.vetMoreOwned(ctx, req); err != nil {
		return nil, err
	}
	// On record, so that they outrank an earlier revoke.
	for _, entry := range req.Spec.Allow {
		if _, err := h.SetAllowed(ctx, Scope{Lane: h.lane.ID}, entry, true, req.By); err != nil {
			return nil, err
		}
	}
	return h.plan(ctx, h.lane)
}

// sameOrigin refuses a request that means another lane of the same id.
func (h *hold) sameOrigin(ctx context.Context, req Request) error {
	l := h.lane
	if req.Dir != "" {
		// Outside any repository the id alone says which lane is meant.
		if repo, err := h.Repo(ctx, req.Dir); err == nil && repo.CommonDir != l.Repository {
			return fault.Input("lane %s belongs to %s", l.ID, l.Checkout).Hint("lane ids are shared by all your repositories; choose another")
		}
	}
	if origin := cmp.Or(l.Origin, l.Base); req.Base != "" {
		if base, err := h.tree.Repo.Resolve(ctx, req.Base); err != nil || base != origin {
			return fault.Input("lane %s exists, and starts from %.12s", l.ID, origin).Hint("drop --base, or choose another id")
		}
	}
	return nil
}
