package journal

import (
	"context"
	"os"
)

// The steps of Install, for tests that stop between two of them.

const StagingName = stagingName

type Transaction = transaction

func (c *Checkout) Prepare(ctx context.Context, changes []Change, written *os.Root) (*Transaction, error) {
	return c.prepare(ctx, changes, written)
}

func (t *transaction) Begin() error                         { return t.begin() }
func (t *transaction) Perform(i int, before Snapshot) error { return t.perform(i, before) }
func (t *transaction) Commit(before Snapshot) error         { return t.commit(before) }
func (t *transaction) Close()                               { t.close() }
