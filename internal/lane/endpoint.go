package lane

// An Endpoint is where a lane's agent takes its model turns. The lane keeps it, because
// the conductor and later commands run with another environment. It holds no secret.
type Endpoint struct {
	// Agent names the preset that it was chosen for, and Provider one of that preset's providers.
	Agent    string `json:"agent"`
	Provider string `json:"provider"`
	// API is the kind of API, as the gate knows it.
	API string `json:"api"`
	// URL is the base URL, with no slash at its end.
	URL    string `json:"url"`
	Region string `json:"region,omitempty"`
	// Gateway says that the person chose URL in place of the vendor's.
	Gateway bool `json:"gateway,omitempty"`
	// Bypassed are the vendors' hosts that URL stands in for. The agent reaches none of them.
	Bypassed []string `json:"bypassed,omitempty"`

	// Key names the secret that goes to URL. KeySource says where its value was found, and KeyDigest
	// tells that value from another of the same name. Both are "" if there was none.
	Key       string `json:"key,omitempty"`
	KeySource string `json:"key_source,omitempty"`
	KeyDigest string `json:"key_digest,omitempty"`

	// Env holds the NAME=VALUE that name the models at URL. Model is the default that the agent's settings gave beside URL.
	Env   []string `json:"env,omitempty"`
	Model string   `json:"model,omitempty"`

	// InReview says that the person is at hand, so what their environment names now may take its place.
	InReview bool `json:"-"`
}

// SetEndpoint records where the lane's agent takes its turns.
func (l *Lane) SetEndpoint(e Endpoint) { l.Spec.Endpoint = e }

// ReviewEndpoint lets the lane's next plan move it to another endpoint.
func (l *Lane) ReviewEndpoint() { l.Spec.Endpoint.InReview = true }
