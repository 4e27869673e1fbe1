package fileio

import (
	"context"
	"os"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// InParallel calls visit for each index below count, on every core, until one call fails.
// A core takes a run of indexes at a time, so its cursor seldom changes directory if
// they stand for sorted paths.
func InParallel(ctx context.Context, root *os.Root, count int, visit func(c *Cursor, i int) error) error {
	const longestRun = 64
	workers := min(runtime.GOMAXPROCS(0), count)
	run := min(longestRun, 1+count/(4*max(workers, 1)))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			c := &Cursor{Root: root}
			defer c.Close()
			for ctx.Err() == nil {
				first := int(taken.Add(int64(run))) - run
				if first >= count {
					return nil
				}
				for i := first; i < min(first+run, count); i++ {
					if err := visit(c, i); err != nil {
						return err
					}
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}
