// Package netgate is a lane's only route to the network. It allows or refuses each
// connection according to the lane's policy, relays the allowed ones and logs them
// all. It treats every client as hostile.
//
// Call New with a Policy, then Gate.Attach for each container, which must trust
// Gate.CA, and Gate.Close at the end. Gate.Update changes the policy while the lane
// runs.
//
// A host with a plain entry gets an untouched tunnel (tunnel.go). For any other, and
// for one that has a secret, the gate ends TLS itself (inspect.go). Those requests and
// plain HTTP all take one path, which starts in request.go.
package netgate

import (
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/laneward/laneward/internal/netgate/authority"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/netgate/swap"
)

const (
	maxConnections = 2048
	maxPerSecond   = 4000 // requests, tunnels and direct connections
	maxStreams     = 64   // of one HTTP/2 connection
	maxBurst       = 512
	maxHeaderBytes = 64 << 10
	headerTimeout  = 30 * time.Second // also for a TLS handshake
	dialTimeout    = 30 * time.Second
)

// Options configure a Gate. Tests replace the functions; one that is nil defaults to
// the host's environment, network or clock.
type Options struct {
	// Lane and Everywhere say whose allowlist this is, for the commands that
	// refusals suggest: that lane's, every repository's, or else one repository's.
	Lane       string
	Everywhere bool

	// Services are the names of the lane's services, which DNS answers with 127.0.0.1.
	Services []string

	Policy Policy
	Log    io.Writer           // receives one JSON line for each decision
	Getenv func(string) string // reads the host's proxy settings
	Swap   *swap.Swapper       // nil if the lane has no secrets

	Roots *x509.CertPool // verify the origins of requests; nil means the host's, which SSL_CERT_FILE can set

	Resolve  func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	OwnAddrs func() ([]net.Addr, error) // the host's own addresses
	HubPort  func() uint16              // the hub's current loopback port; 0 or nil if no hub listens
	Now      func() time.Time
}

func (o *Options) setDefaults() {
	if o.Log == nil {
		o.Log = io.Discard
	}
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	if o.Resolve == nil {
		cache := &answerCache{now: time.Now, lookUp: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}}
		o.Resolve = cache.resolve
	}
	if o.Dial == nil {
		o.Dial = new(net.Dialer).DialContext
	}
	if o.OwnAddrs == nil {
		o.OwnAddrs = net.InterfaceAddrs
	}
	if o.HubPort == nil {
		o.HubPort = func() uint16 { return 0 }
	}
	if o.Now == nil {
		o.Now = time.Now
	}
}

// Gate is the proxy and DNS server of one lane.
type Gate struct {
	opts      Options
	hostProxy hostProxy
	log       *decisionLog
	server    *http.Server
	authority *authority.Authority
	turnGuard *model.Guard
	limiter   *rate.Limiter

	connections, tlsRequests, tlsOrigins quota

	ctx    context.Context // cancelled by Close, which closes every connection
	cancel context.CancelFunc
	active sync.WaitGroup

	mu       sync.Mutex // guards the fields below, and keeps beginWork from racing with Close
	policy   compiledPolicy
	pool     *pool
	flows    map[*flow]bool
	attached map[*attachment]bool
}

// discardLog silences net/http, whose messages would put a lane's text on the
// terminal, or an origin's with a secret in it.
var discardLog = log.New(io.Discard, "", 0)

// New returns a Gate, which the caller must Close.
func New(o Options) (*Gate, error) {
	o.setDefaults()
	g := &Gate{
		opts:        o,
		log:         newDecisionLog(o.Log, o.Now),
		turnGuard:   model.NewGuard(),
		connections: make(quota, maxConnections),
		tlsRequests: make(quota, maxOverTLS),
		tlsOrigins:  make(quota, maxOverTLS),
		limiter:     rate.NewLimiter(maxPerSecond, maxBurst),
		flows:       make(map[*flow]bool),
		attached:    make(map[*attachment]bool),
	}
	var err error
	if g.policy, err = o.Policy.compile(); err != nil {
		return nil, err
	}
	if g.hostProxy, err = readHostProxy(o.Getenv); err != nil {
		return nil, err
	}
	if g.authority, err = authority.New(); err != nil {
		return nil, fmt.Errorf("make the gate's certificate authority: %w", err)
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.pool = g.newPool()
	g.server = &http.Server{
		Handler:                      http.HandlerFunc(g.handle),
		MaxHeaderBytes:               maxHeaderBytes,
		ReadHeaderTimeout:            headerTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     discardLog,
		HTTP2:                        &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
		ConnContext:                  contextOfClient,
	}
	return g, nil
}

// CA returns, as PEM, the certificate that the Gate's containers must trust.
func (g *Gate) CA() []byte { return g.authority.PEM() }

// goServe runs serve in a goroutine that Close waits for. It closes socket when serve
// returns or ctx ends.
func (g *Gate) goServe(ctx context.Context, socket io.Closer, serve func()) {
	if !g.beginWork() {
		socket.Close()
		return
	}
	go func() {
		defer g.active.Done()
		defer socket.Close()
		defer context.AfterFunc(ctx, func() { socket.Close() })()
		serve()
	}()
}

// throttle waits until the rate limit allows another request. Without it, a flood from
// one lane would keep hundreds of goroutines runnable, and delay the other lanes that
// this process serves.
func (g *Gate) throttle() { _ = g.limiter.Wait(g.ctx) } // it fails only once the Gate is closed

// beginWork registers work that Close must wait for, and returns false if the Gate is
// closed. After true, the caller must call g.active.Done.
func (g *Gate) beginWork() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.active.Add(1)
	return true
}

// Close closes every listener and connection, and waits until their last log lines are
// written. It returns the first error that writing the log met.
func (g *Gate) Close() error {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.server.Close()
	g.active.Wait()
	g.pool.CloseIdleConnections()
	return g.log.close()
}

// Blocked returns the first hosts and requests that the Gate refused, in order, except
// those that a later policy allowed. The log lists every refusal.
func (g *Gate) Blocked() []Blocked { return g.log.blockedHosts() }

// Setbacks counts the requests that have been refused or have failed so far.
func (g *Gate) Setbacks() Setbacks { return g.log.countedSetbacks() }

// ProxyEnv returns the variables that make a lane's programs use the proxy at addr,
// except for servers that run in the lane itself.
func ProxyEnv(addr string) []string {
	const local = "localhost,127.0.0.1,::1,0.0.0.0" // brackets around ::1 break Python clients
	proxy := "http://" + addr
	return []string{
		"HTTP_PROXY=" + proxy, "http_proxy=" + proxy,
		"HTTPS_PROXY=" + proxy, "https_proxy=" + proxy,
		"NO_PROXY=" + local, "no_proxy=" + local,
	}
}
