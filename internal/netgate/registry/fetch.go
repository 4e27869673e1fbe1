package registry

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"
)

const maxMetadataBytes = 4 << 20

// fetch returns a registry's metadata and where it was found, or nothing: the
// lane can start without it, and the gate's refusal then names the missing host.
//
// It runs outside the gate, so an answer from an image is followed only over
// verified TLS, which keeps it from the host's plain local services. A private
// server with a trusted certificate can still be sent one GET.
func (q *inquiry) fetch(ctx context.Context, location string) ([]byte, *url.URL) {
	permitted := func(u *url.URL) bool { return u.Scheme == "https" || !q.InImage }
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || !permitted(req.URL) {
		return nil, nil
	}
	req.Close = true
	client := http.Client{Timeout: 5 * time.Second, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 5 || !permitted(next.URL) {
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
