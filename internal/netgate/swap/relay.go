package swap

import (
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// A refusal is an error with a fixed text. Only refusals are shown to the lane or
// logged, because the errors of net/http quote what the origin sent.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errUnbound      refusal = "no secret is bound to this host"
	errWrongTLSName refusal = "the TLS name differs from the allowed name"
	errWrongHost    refusal = "the Host header differs from the allowed name"
	errMethod       refusal = "TRACE and CONNECT are not sent to a host that has a secret"
	errUpgrade      refusal = "only WebSocket can be upgraded to at a host that has a secret"
	errCertificate  refusal = "the origin's certificate is not trusted for this name"
	errEncoding     refusal = "the reply is in an encoding that cannot be checked for secrets"
	errBusy         refusal = "the lane has too many requests or connections open to hosts that have a secret"
	errPartial      refusal = "a partial reply cannot be checked for secrets"
)

// A relay forwards the requests of one lane connection to its origin.
type relay struct {
	origin    Origin
	transport http.RoundTripper
	requests  quota
	reveal    *strings.Replacer // replaces placeholders with secret values
	conceal   scrubber          // replaces secret values with placeholders
}

func (s *Swapper) newRelay(origin Origin, transport http.RoundTripper) *relay {
	r := &relay{origin: origin, transport: transport, requests: s.requests}
	var pairs []string
	for _, secret := range s.boundTo(origin.Target) {
		pairs = append(pairs, secret.Placeholder, secret.Value)
		r.conceal = append(r.conceal, scrubberFor(secret)...)
	}
	r.reveal = strings.NewReplacer(pairs...)
	return r
}

func (r *relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	upgrade := req.Header.Get("Upgrade")
	switch {
	case req.Method == http.MethodConnect || strings.EqualFold(req.Method, http.MethodTrace):
		r.refuse(w, http.StatusMethodNotAllowed, errMethod)
	// An opaque URL would be sent unchanged, and can name another host.
	case !r.isOrigin(req.Host) || req.URL.Opaque != "":
		r.refuse(w, http.StatusForbidden, errWrongHost)
	case upgrade != "" && !strings.EqualFold(upgrade, "websocket"):
		r.refuse(w, http.StatusForbidden, errUpgrade)
	default:
		release, ok := r.requests.tryAcquire()
		if !ok {
			r.fail(w, req, errBusy)
			return
		}
		defer release()
		// An origin may start its reply before the request's body has ended.
		_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/1.1 and HTTP/2 both support it
		proxy := httputil.ReverseProxy{
			Rewrite: r.rewrite, Transport: r, ErrorHandler: r.fail,
			FlushInterval: -1, ErrorLog: discardLog,
		}
		proxy.ServeHTTP(w, req)
	}
}

func (r *relay) isOrigin(host string) bool {
	if _, _, err := net.SplitHostPort(host); err != nil {
		host += ":443"
	}
	target, err := rule.ParseTarget(host)
	return err == nil && target == r.origin.Target
}

// rewrite addresses a request to the origin, and asks for a reply that the scrubber
// can read. A secret could slip past it in a range of the body, or in a compression
// other than gzip.
func (r *relay) rewrite(p *httputil.ProxyRequest) {
	out := p.Out
	out.URL.Scheme = "https"
	out.URL.Host = r.origin.Target.String()
	out.URL.RawQuery = p.In.URL.RawQuery
	out.Host = strings.TrimSuffix(out.URL.Host, ":443")
	for _, name := range []string{"Range", "If-Range", "Sec-WebSocket-Extensions"} {
		out.Header.Del(name)
	}
	if strings.Contains(out.Header.Get("Accept-Encoding"), "gzip") {
		out.Header.Set("Accept-Encoding", "gzip")
	} else {
		out.Header.Set("Accept-Encoding", "identity")
	}
}

// RoundTrip puts the secret values into the request's headers, sends it, and removes
// them from the reply.
func (r *relay) RoundTrip(req *http.Request) (*http.Response, error) {
	header, conceal := r.insertSecrets(req.Header)
	// Scrub the headers of 1xx replies too. This hook runs before ReverseProxy's, which
	// sends them to the lane.
	req = req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		Got1xxResponse: func(_ int, h textproto.MIMEHeader) error {
			conceal.scrubHeader(http.Header(h))
			return nil
		},
	}))
	req.Header = header
	reply, err := r.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if err := conceal.scrubResponse(reply); err != nil {
		reply.Body.Close()
		return nil, err
	}
	return reply, nil
}

// insertSecrets returns a copy of h in which values replace placeholders, also inside
// a Basic login. The scrubber that it returns reverses those replacements.
func (r *relay) insertSecrets(h http.Header) (http.Header, scrubber) {
	h = h.Clone()
	conceal := slices.Clip(r.conceal) // so that append copies it
	for _, values := range h {
		for i, value := range values {
			values[i] = r.reveal.Replace(value)
			scheme, given, _ := strings.Cut(value, " ")
			if !strings.EqualFold(scheme, "Basic") {
				continue
			}
			given = strings.TrimSpace(given)
			login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(given, "="))
			if err != nil {
				continue
			}
			if revealed := r.reveal.Replace(string(login)); revealed != string(login) {
				sent := base64.StdEncoding.EncodeToString([]byte(revealed))
				values[i] = scheme + " " + sent
				conceal = append(conceal, replacement{[]byte(sent), []byte(given)})
			}
		}
	}
	return h, conceal
}

// fail answers a request that ended in err, without quoting any error but a refusal.
func (r *relay) fail(w http.ResponseWriter, _ *http.Request, err error) {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = errCertificate
	}
	reason, ok := errors.AsType[refusal](err)
	switch {
	case reason == errBusy:
		r.refuse(w, http.StatusServiceUnavailable, reason)
	case ok:
		r.refuse(w, http.StatusBadGateway, reason)
	default:
		http.Error(w, "laneward: no usable reply from "+r.origin.Target.String(), http.StatusBadGateway)
	}
}

func (r *relay) refuse(w http.ResponseWriter, status int, reason refusal) {
	r.origin.Refused(string(reason))
	http.Error(w, "laneward: "+string(reason), status)
}
