// Package netgate is a lane's only route to the network. It allows or refuses each
// connection according to the lane's policy, relays the allowed ones and logs them
// all. It treats every client as hostile.
//
// Call New with a Policy, then Gate.Attach for each container, and Gate.Close at the
// end. Gate.Update changes the policy while the lane runs.
package netgate

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/laneward/laneward/internal/netgate/swap"
)

const (
	maxConnections = 2048
	maxPerSecond   = 4000 // requests, tunnels and direct connections
	maxBurst       = 512
	maxHeaderBytes = 64 << 10
	headerTimeout  = 30 * time.Second
	dialTimeout    = 30 * time.Second
)

// Options configure a Gate. Tests replace the functions; one that is nil defaults to
// the host's environment, network or clock.
type Options struct {
	// Lane and Everywhere say whose allowlist this is, for the commands that
	// refusals suggest: that lane's, every repository's, or else one repository's.
	Lane       string
	Everywhere bool

	Policy Policy
	Log    io.Writer           // receives one JSON line for each decision
	Getenv func(string) string // reads the host's proxy settings
	Swap   *swap.Swapper       // nil if the lane has no secrets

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
		o.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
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
	connSlots chan struct{} // holds one value for each open client connection
	limiter   *rate.Limiter

	ctx    context.Context // cancelled by Close, which closes every connection
	cancel context.CancelFunc
	active sync.WaitGroup

	mu        sync.Mutex // guards the fields below, and keeps beginWork from racing with Close
	policy    compiledPolicy
	transport *http.Transport
	flows     map[*flow]permission
	attached  map[*attachment]bool
}

// discardLog silences net/http, whose messages would put a lane's text on the
// terminal.
var discardLog = log.New(io.Discard, "", 0)

// New returns a Gate, which the caller must Close.
func New(o Options) (*Gate, error) {
	o.setDefaults()
	g := &Gate{
		opts:      o,
		log:       newDecisionLog(o.Log, o.Now),
		connSlots: make(chan struct{}, maxConnections),
		limiter:   rate.NewLimiter(maxPerSecond, maxBurst),
		flows:     make(map[*flow]permission),
		attached:  make(map[*attachment]bool),
	}
	var err error
	if g.policy, err = o.Policy.compile(); err != nil {
		return nil, err
	}
	if g.hostProxy, err = readHostProxy(o.Getenv); err != nil {
		return nil, err
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.transport = g.newTransport()
	g.server = &http.Server{
		Handler:                      http.HandlerFunc(g.handle),
		MaxHeaderBytes:               maxHeaderBytes,
		ReadHeaderTimeout:            headerTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     discardLog,
		ConnContext: func(_ context.Context, c net.Conn) context.Context {
			return context.WithValue(c.(*client).ctx, clientKey{}, c)
		},
	}
	return g, nil
}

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
	g.transport.CloseIdleConnections()
	return g.log.close()
}

// Blocked returns the first maxBlocked hosts that the Gate refused, in order, except
// those that a later policy allowed. The log lists every refusal.
func (g *Gate) Blocked() []Blocked { return g.log.blockedHosts() }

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
