package model

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/meter"
)

// The meter knows a turn by its path alone, so a new route must not slip past it.
func TestEveryRouteIsMeteredOrKnownToBeFree(t *testing.T) {
	free := []string{"/count_tokens", "/input_tokens", "/count-tokens", ":countTokens", "/alpha/search"}
	for _, api := range apis {
		for _, known := range api.routes {
			path := api.root + strings.Replace(known.path, "{id}", "m", 1)
			r := httptest.NewRequestWithContext(t.Context(), known.method, path, nil)
			if known.webSocket {
				r.Header.Set("Upgrade", "websocket")
			}
			isFree := slices.ContainsFunc(free, func(ending string) bool { return strings.HasSuffix(path, ending) })
			generates := (known.method == http.MethodPost || known.webSocket) && !isFree
			if _, isMetered := meter.CallOf(r); isMetered != generates {
				t.Errorf("%s: %s %s: metered is %v", api.kind, known.method, path, isMetered)
			}
		}
	}
}
