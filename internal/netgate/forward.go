package netgate

import (
	"context"
	"errors"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/netgate/swap"
)

// leastPatience is less than any package manager waits for a download before it gives up.
const leastPatience = 10 * time.Second

// forward sends a judged request to its origin, and copies the reply to w.
func (g *Gate) forward(w http.ResponseWriter, r *http.Request, f *flow, call meteredCall) {
	var transport http.RoundTripper = f.pool
	if f.secrets.Any() && f.scheme == "https" { // a secret never travels in the clear
		transport = f.secrets.Transport(transport)
	}
	// An origin may start its reply before the request's body has ended.
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/1.1 and HTTP/2 both support it
	w.Header()["Content-Type"] = nil                     // or net/http would guess one
	proxy := httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		BufferPool:    copyBuffers,
		ErrorLog:      discardLog,
		Rewrite: func(req *httputil.ProxyRequest) {
			host := strings.TrimSuffix(f.target.String(), ":"+defaultPorts[f.scheme])
			req.Out.URL.Scheme, req.Out.URL.Host, req.Out.Host = f.scheme, host, host
			req.Out.URL.RawQuery = req.In.URL.RawQuery // ReverseProxy drops what it cannot parse
			req.Out = call.prepare(req.Out)
		},
		ModifyResponse: func(reply *http.Response) error { return g.acceptReply(f, call, reply) },
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() != nil {
				panic(http.ErrAbortHandler) // the client left; the origin is not to blame
			}
			call.unanswered()
			g.refuse(w, f.target, forwardingFailure(f.route, err))
		},
	}
	// ServeHTTP panics if the reply is cut short. That is no failure if the client has simply lost interest.
	began, isWhole := time.Now(), false
	defer func() {
		if !isWhole && (r.Context().Err() == nil || time.Since(began) > leastPatience) {
			g.log.countFailure()
		}
	}()
	proxy.ServeHTTP(w, r.WithContext(context.WithValue(f.ctx, flowKey{}, f)))
	isWhole = true
}

// acceptReply readies an origin's reply for the lane.
func (g *Gate) acceptReply(f *flow, call meteredCall, reply *http.Response) error {
	if f.proxy != nil && f.scheme == "http" && reply.StatusCode == http.StatusProxyAuthRequired {
		return proxyError(reply.StatusCode)
	}
	if saysTryLater(reply.StatusCode) {
		g.log.countFailure()
	}
	if own, only := f.ownCredentials(); only {
		own.DropForeignCookies(reply.Header)
	}
	call.watch(reply)
	if f.grant.isTurn || call.socket != nil {
		g.readWebSocketTurns(f, call, reply)
	}
	return nil
}

func forwardingFailure(rt route, err error) *refusal {
	if reason, ok := errors.AsType[swap.Uncheckable](err); ok {
		return unreachable(string(reason))
	}
	if errors.Is(err, errBusy) {
		return busyRefusal
	}
	return connectionFailure(rt, err)
}

// copyBuffers saves an install of many small packages an allocation for each.
var copyBuffers = &bufferPool{}

type bufferPool struct{ buffers sync.Pool }

const copyBufferSize = 64 << 10

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.buffers.Get().(*[copyBufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, copyBufferSize)
}

func (p *bufferPool) Put(buffer []byte) { p.buffers.Put((*[copyBufferSize]byte)(buffer)) }
