package host

import (
	"fmt"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

func (m *machine) storage(e *engine.Engine, info *engine.Info) Finding {
	const c check = "storage"
	store := info.Store
	if store.GraphDriverName != "vfs" {
		return c.ok("%s in %s", store.GraphDriverName, store.GraphRoot)
	}
	return c.warn("vfs copies the whole image for each sandbox, which is slow").
		withFix(fmt.Sprintf(`%s system reset (it deletes all of %s's images and containers), put driver = "overlay" under [storage] in %s, then %s`,
			podmanCommand(e), e.Name, e.StorageConf(), runSetup))
}
