package netgate

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// hostPortOf returns the HOST:PORT of an http or https URL.
func hostPortOf(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme]))
}

// A hostProxy returns the proxy that the host's own settings choose for a URL, or nil.
// The gate sends its outgoing connections through that proxy.
type hostProxy func(*url.URL) (*url.URL, error)

// readHostProxy reads HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in upper or lower case.
func readHostProxy(getenv func(string) string) (hostProxy, error) {
	get := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	// Validate the values here. httpproxy ignores one that it cannot parse, and traffic
	// would then bypass the proxy.
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY"} {
		value := get(name)
		if value == "" {
			continue
		}
		if !strings.Contains(value, "://") {
			value = "http://" + value
		}
		if u, err := url.Parse(value); err != nil || u.Hostname() == "" || defaultPorts[u.Scheme] == "" {
			return nil, fault.Input("%s is not the URL of an HTTP or HTTPS proxy", name).
				Hint("set it to http://[USER:PASSWORD@]HOST:PORT, with the password percent-encoded, or unset it")
		}
	}
	config := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	return config.ProxyFunc(), nil
}

// forTarget returns the proxy for t, or nil.
func (p hostProxy) forTarget(scheme string, t rule.Target) *url.URL {
	proxy, _ := p(&url.URL{Scheme: scheme, Host: t.String()}) // fails only under CGI
	return proxy
}

// A proxyError is the HTTP status with which the host's proxy refused a request.
type proxyError int

func (e proxyError) Error() string {
	return fmt.Sprintf("the host's proxy answered %d %s", int(e), http.StatusText(int(e)))
}

// dialRoute connects to rt's target, through the host's proxy if rt has one.
func (g *Gate) dialRoute(ctx context.Context, rt route) (net.Conn, error) {
	conn, err := g.dial(ctx, rt.addrs)
	if err != nil || rt.proxy == nil {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	tunnel := conn
	if rt.proxy.Scheme == "https" {
		tunnel = tls.Client(conn, &tls.Config{ServerName: rt.proxy.Hostname()})
	}
	if err := requestTunnel(tunnel, rt); err != nil {
		conn.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return tunnel, nil
}

// requestTunnel sends CONNECT to the host's proxy. On a refusal it reports only the
// status, because the proxy's error page can quote the password.
func requestTunnel(proxy net.Conn, rt route) error {
	req := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: rt.target.String()},
		Host:   rt.target.String(),
		Header: http.Header{},
	}
	if user := rt.proxy.User; user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(proxy); err != nil {
		return err
	}
	head := bufio.NewReader(oneByteReader{io.LimitReader(proxy, maxHeaderBytes)})
	resp, err := http.ReadResponse(head, req) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if resp.StatusCode/100 != 2 {
		return proxyError(resp.StatusCode)
	}
	return nil
}

// A oneByteReader returns one byte for each Read. That stops a bufio.Reader from
// reading past the proxy's reply and swallowing the first bytes that the server sends.
type oneByteReader struct{ io.Reader }

func (r oneByteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
