package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/containers/podman/v5/pkg/bindings"

	"github.com/laneward/laneward/internal/util/fault"
)

// ErrNotFound is wrapped by the error for an image or container that does not exist.
var ErrNotFound = errors.New("not found")

// Client is a connection to the API service. The service exits when it has been
// idle for a while, so keep a Client only for a burst of calls.
type Client struct {
	engine *Engine
	conn   *bindings.Connection
	// Version is Podman's.
	Version string
}

// Connect starts the API service if it has to, and connects to it.
func (e *Engine) Connect(ctx context.Context) (*Client, error) {
	var err error
	for range 2 { // the service may be exiting at this very moment
		if err := e.ensureService(ctx); err != nil {
			return nil, err
		}
		var connected context.Context
		err = e.request(ctx, func(ctx context.Context) (err error) {
			connected, err = bindings.NewConnection(ctx, "unix://"+e.socket())
			return err
		})
		if err == nil {
			conn, err := bindings.GetClient(connected)
			return &Client{e, conn, bindings.ServiceVersion(connected).String()}, err
		}
		if errors.Is(err, ErrStuck) || ctx.Err() != nil {
			return nil, err
		}
	}
	return nil, fault.Host("%w", err).Hint(fault.Doctor)
}

// Close closes the connection, so that the service can exit when idle.
func (c *Client) Close() { c.conn.Client.CloseIdleConnections() }

// call makes one request, and gives up if Podman is stuck. name fills the %s of endpoint, if it has one.
func (c *Client) call(ctx context.Context, method, endpoint, name string, query url.Values, in, out any) error {
	return c.engine.request(ctx, func(ctx context.Context) error {
		return c.roundTrip(ctx, method, endpoint, name, query, in, out)
	})
}

// roundTrip sends in as JSON, and decodes the response into out. Either may be nil.
func (c *Client) roundTrip(ctx context.Context, method, endpoint, name string, query url.Values, in, out any) error {
	var body io.Reader
	if in != nil {
		data, err := json.Marshal(in)
		if err != nil {
			return err
		}
		body = bytes.NewReader(data)
	}
	var names []string
	if name != "" {
		names = []string{name}
	}
	response, err := c.conn.DoRequest(ctx, body, method, endpoint, query, nil, names...)
	if err != nil {
		return fmt.Errorf("podman: %w", err)
	}
	defer response.Body.Close()
	err = response.Process(out)
	switch {
	case err == nil:
		return nil
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("podman: %w: %w", ErrNotFound, err)
	}
	return fmt.Errorf("podman: %w", err)
}

// Info is what the engine says of itself.
type Info struct {
	Version struct{ Version string }
	Host    struct {
		OCIRuntime struct{ Name string }
		Security   struct{ Rootless, SeccompEnabled bool }
	}
	Store struct{ GraphDriverName, GraphRoot string }
}

// Info asks the engine about itself. That takes a few hundred milliseconds, so starting a lane does not call it.
func (c *Client) Info(ctx context.Context) (*Info, error) {
	info := new(Info)
	return info, c.call(ctx, http.MethodGet, "/info", "", nil, nil, info)
}

// Image is an image in the engine's storage.
type Image struct {
	ID     string
	Labels map[string]string
	Config struct {
		Env, Entrypoint, Cmd []string
		WorkingDir, User     string
		ExposedPorts         map[string]struct{} // by PORT/PROTOCOL
	}
	// RootFS has the digests of its layers, the lowest first.
	RootFS struct{ Layers []string }
	// Programs are the paths of a lane image's programs. Package image fills them in.
	Programs []string `json:"-"`
}

// Image looks an image up by name or id, without pulling.
func (c *Client) Image(ctx context.Context, name string) (*Image, error) {
	image := new(Image)
	return image, c.call(ctx, http.MethodGet, "/images/%s/json", name, nil, nil, image)
}

// Listed is an image or a container in a listing.
type Listed struct {
	ID     string
	Names  []string
	Labels map[string]string
	// History has the names that an image has had, the latest first.
	History []string
	// ImageID and State, such as "running", are a container's.
	ImageID, State string
}

// Images lists the images that carry every one of labels, each KEY or KEY=VALUE.
func (c *Client) Images(ctx context.Context, labels ...string) ([]Listed, error) {
	return c.list(ctx, "/images/json", url.Values{}, labels)
}

// Containers lists the containers, running or not, that carry every one of labels.
func (c *Client) Containers(ctx context.Context, labels ...string) ([]Listed, error) {
	return c.list(ctx, "/containers/json", url.Values{"all": {"true"}}, labels)
}

func (c *Client) list(ctx context.Context, endpoint string, query url.Values, labels []string) ([]Listed, error) {
	if len(labels) > 0 {
		filters, _ := json.Marshal(map[string][]string{"label": labels}) // strings always encode
		query.Set("filters", string(filters))
	}
	var found []Listed
	err := c.call(ctx, http.MethodGet, endpoint, "", query, nil, &found)
	return found, err
}

// RemoveImage removes an image that no container uses. It leaves the image beneath it, even if that has no name.
func (c *Client) RemoveImage(ctx context.Context, name string) error {
	var report struct{ Errors []string }
	err := c.call(ctx, http.MethodDelete, "/images/remove", "", url.Values{"images": {name}, "noprune": {"true"}}, nil, &report)
	if err == nil && len(report.Errors) > 0 {
		return fmt.Errorf("podman: %s", report.Errors[0])
	}
	return err
}

// Create creates a container and returns its id. Only sandbox.StartContainer
// calls it. If ctx ends, Create stops waiting for its turn, but does not abandon
// a request that it has sent, which the engine would finish all the same.
func (c *Client) Create(ctx context.Context, spec *Container) (string, error) {
	// The service reads subordinate ids through a library that is not safe for
	// threads, and two creations at once can each find none.
	unlock, err := c.engine.Lock(ctx, "create")
	if err != nil {
		return "", err
	}
	defer unlock()
	var created struct{ ID string }
	err = c.call(context.WithoutCancel(ctx), http.MethodPost, "/containers/create", "", nil, spec, &created)
	return created.ID, err
}

// Start starts a created container. Only sandbox.StartContainer calls it.
func (c *Client) Start(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, "/containers/%s/start", id, nil, nil, nil)
}

// Inspected is what Podman reports of one container.
type Inspected struct {
	ID    string
	State struct {
		// Pid is that of its first process as the host sees it, or 0 if it is not running.
		Pid int
	}
}

// Inspect looks a container up by name or id.
func (c *Client) Inspect(ctx context.Context, name string) (*Inspected, error) {
	found := new(Inspected)
	return found, c.call(ctx, http.MethodGet, "/containers/%s/json", name, nil, nil, found)
}

// Wait waits for a container to end, and returns its exit code.
func (c *Client) Wait(ctx context.Context, id string) (code int, err error) {
	err = c.call(ctx, http.MethodPost, "/containers/%s/wait", id, nil, nil, &code)
	return code, err
}

// Stop sends a container its stop signal, and waits for it to end or time out.
func (c *Client) Stop(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, "/containers/%s/stop", id, nil, nil, nil)
}

// Remove kills and removes a container. One that is already gone is no error.
func (c *Client) Remove(ctx context.Context, id string) error {
	err := c.remove(ctx, id)
	if err != nil && !errors.Is(err, ErrStuck) {
		// If conmon has died, Podman 4 learns only from the first try that the container has ended.
		err = c.remove(ctx, id)
	}
	return err
}

func (c *Client) remove(ctx context.Context, id string) error {
	err := c.call(ctx, http.MethodDelete, "/containers/%s", id, url.Values{"force": {"true"}, "timeout": {"0"}}, nil, nil)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
