package imagereg

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const manifestTypes = "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json"

const (
	timeout   = 8 * time.Second
	maxAnswer = 4 << 20
)

// challengeField matches one NAME="VALUE" of a WWW-Authenticate header.
var challengeField = lazyregexp.New(`(\w+)="([^"]*)"`)

// A Client asks a registry what it has, which takes Podman far longer. Podman moves the images.
type Client struct {
	// Access is what Podman needs to talk to the registry too.
	Access engine.RegistryAccess
	http   *http.Client
	// challenge is how the registry asks for a login, or "" if it wants none.
	challenge string
}

// Dial finds the person's login for a registry, and checks that the registry
// answers. Close the client afterwards.
func Dial(ctx context.Context, to Registry) (*Client, error) {
	if err := to.Check(); err != nil {
		return nil, err
	}
	login, err := findLogin(ctx, AuthFiles(), to)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig(to.host())}
	c := &Client{
		Access: engine.RegistryAccess{Host: to.host(), PlainHTTP: to.PlainHTTP, Login: login},
		http:   &http.Client{Transport: transport, Timeout: timeout},
	}
	if err := c.greet(ctx); err != nil {
		c.Close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return c, nil
}

// Close ends its connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// tlsConfig has the system's roots, and the certificates that Podman's certs.d directories hold for a registry.
func tlsConfig(host string) *tls.Config {
	config := &tls.Config{}
	for _, parent := range []string{filepath.Join(os.Getenv("HOME"), ".config/containers"), "/etc/containers", "/etc/docker"} {
		dir := filepath.Join(parent, "certs.d", host)
		entries, _ := os.ReadDir(dir) // most registries have none
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".crt" {
				continue
			}
			if config.RootCAs == nil {
				system, _ := x509.SystemCertPool() // without it, these roots have to do
				config.RootCAs = cmp.Or(system, x509.NewCertPool())
			}
			text, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // the handshake reports a root that is missing
			config.RootCAs.AppendCertsFromPEM(text)
		}
	}
	return config
}

// greet makes the request that every registry answers, and notes its challenge and its root certificate.
func (c *Client) greet(ctx context.Context) error {
	host := c.Access.Host
	response, _, err := c.request(ctx, http.MethodGet, c.url(""), "", nil)
	if err != nil {
		return explainUnreachable(host, err)
	}
	if response.TLS != nil {
		chain := response.TLS.VerifiedChains[0]
		c.Access.Root = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain[len(chain)-1].Raw}))
	}
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		return nil
	case status == http.StatusUnauthorized && c.Access.Login == engine.Login{}:
		return fault.Input("the registry %s wants a login, and you have none for it", host).Hint("%s", LoginCommand(c.Access))
	case status == http.StatusUnauthorized:
		c.challenge = response.Header.Get("WWW-Authenticate")
		return nil
	case status == http.StatusBadRequest && c.Access.PlainHTTP:
		return fault.Input("the registry %s refuses plain HTTP", host).Hint("write the registry without http:// in front")
	}
	return fault.Host("%s does not answer as a registry does: status %d", host, response.StatusCode).Hint("check the registry's name and port")
}

func explainUnreachable(host string, err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fault.Input("the registry %s speaks plain HTTP, not HTTPS", host).Hint("if you trust the network between you and it, write the registry with http:// in front")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.Host("the certificate of the registry %s is not trusted: %w", host, err).
			Hint("check the name; or save its authority's certificate as /etc/containers/certs.d/%s/ca.crt", host)
	}
	return fault.Host("cannot reach the registry %s: %w", host, err).Hint("check its name and port, and your VPN or proxy")
}

// LoginCommand returns the command with which the person logs in.
func LoginCommand(access engine.RegistryAccess) string {
	if access.PlainHTTP {
		return "podman login --tls-verify=false " + access.Host
	}
	return "podman login " + access.Host
}

// Has reports whether the registry is known to have REPOSITORY@DIGEST. After any
// failure it says no, so that Podman pushes the image or reports why it cannot.
func (c *Client) Has(ctx context.Context, reference string) bool {
	repository, digest, _ := strings.Cut(strings.TrimPrefix(reference, c.Access.Host+"/"), "@")
	response, _, err := c.request(ctx, http.MethodHead, c.url(repository+"/manifests/"+digest), c.authorization(ctx, repository), nil)
	return err == nil && response.StatusCode == http.StatusOK
}

// authorization answers the registry's challenge for reading a repository. It returns "" if it cannot.
func (c *Client) authorization(ctx context.Context, repository string) string {
	if c.challenge == "" {
		return ""
	}
	basic := "Basic " + c.Access.Login.Auth
	if !strings.HasPrefix(strings.ToLower(c.challenge), "bearer ") {
		return basic
	}
	fields := map[string]string{}
	for _, match := range challengeField.FindAllStringSubmatch(c.challenge, -1) {
		fields[strings.ToLower(match[1])] = match[2]
	}
	realm, err := url.Parse(fields["realm"])
	if err != nil || realm.Scheme != "https" && !c.Access.PlainHTTP {
		return ""
	}
	query := realm.Query()
	query.Set("service", fields["service"])
	query.Set("scope", "repository:"+repository+":pull")
	var body []byte
	if token := c.Access.Login.IdentityToken; token != "" { // an OAuth refresh token, such as Azure gives
		query.Set("grant_type", "refresh_token")
		query.Set("refresh_token", token)
		query.Set("client_id", "laneward")
		_, body, err = c.request(ctx, http.MethodPost, realm.String(), "", query)
	} else {
		realm.RawQuery = query.Encode()
		_, body, err = c.request(ctx, http.MethodGet, realm.String(), basic, nil)
	}
	var granted struct {
		Token       string `json:"token"`
		AccessToken string `json:"access_token"`
	}
	if err != nil || json.Unmarshal(body, &granted) != nil {
		return ""
	}
	return "Bearer " + cmp.Or(granted.Token, granted.AccessToken)
}

func (c *Client) url(path string) string {
	switch {
	case c.Access.Host == "docker.io":
		return "https://registry-1.docker.io/v2/" + path
	case c.Access.PlainHTTP:
		return "http://" + c.Access.Host + "/v2/" + path
	}
	return "https://" + c.Access.Host + "/v2/" + path
}

// An answer is the part of a response that outlasts its body.
type answer struct {
	StatusCode int
	Header     http.Header
	TLS        *tls.ConnectionState
}

func (c *Client) request(ctx context.Context, method, address, authorization string, form url.Values) (_ answer, body []byte, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil {
		return answer{}, nil, err
	}
	if method == http.MethodHead {
		request.Header.Set("Accept", manifestTypes)
	}
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.GetBody = nil // so that no redirect takes the token elsewhere
	}
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return answer{}, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return answer{response.StatusCode, response.Header, response.TLS}, body, err
}
