package registry

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"
)

const maxMetadataBytes = 4 << 20

// fetch downloads a registry's metadata, and returns it with its URL after redirects.
// On any failure it returns nil: the lane can start without the metadata, and the
// gate's refusal then names the missing host.
//
// The request does not go through the gate. A URL that came from an image is therefore
// fetched only over verified TLS, which keeps it away from the host's plain HTTP
// services. A private server with a trusted certificate can still be sent one GET.
func (q *query) fetch(ctx context.Context, location string) ([]byte, *url.URL) {
	mayFetch := func(u *url.URL) bool { return u.Scheme == "https" || !q.InImage }
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || !mayFetch(req.URL) {
		return nil, nil
	}
	req.Close = true
	client := http.Client{Timeout: 5 * time.Second, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 5 || !mayFetch(next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := client.Do(req)
	if err != nil {
		return nil, nil
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxMetadataBytes))
	if err != nil || resp.StatusCode != http.StatusOK {
		return nil, nil
	}
	return body, resp.Request.URL
}
