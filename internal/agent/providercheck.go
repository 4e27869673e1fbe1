package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/secrets"
)

// Validate reports the first mistake in p.
func (p *Provider) Validate() error {
	hasGateway := len(p.Gateway.Variables) > 0
	switch {
	case p.Name == "":
		return errors.New(`a provider needs a "name"`)
	case p.Refusal != "" && p.When == "":
		return errors.New(`a "refusal" needs "when"`)
	case p.Refusal != "":
		return nil
	case model.Named(p.API) == nil:
		return fmt.Errorf(`"api" must be one of %s`, strings.Join(model.Kinds(), ", "))
	case p.URL == "" && !hasGateway:
		return errors.New(`a provider needs a "url", or a "gateway" with "variables"`)
	case p.URL != "" && len(p.Keys) == 0:
		return errors.New(`a "url" needs "keys"`)
	case hasGateway && len(p.Gateway.Keys) == 0:
		return errors.New(`a "gateway" needs "keys"`)
	case strings.Contains(p.URL, "{region}") && len(p.RegionVariables) == 0:
		return errors.New(`a "url" with {region} needs "region_variables"`)
	}
	if p.URL != "" {
		if _, err := model.ParseBaseURL(strings.ReplaceAll(p.URL, "{region}", "region")); err != nil {
			return fmt.Errorf(`"url" %w`, err)
		}
	}
	return p.checkNames()
}

// checkNames checks the names of the variables that p sets in a lane.
func (p *Provider) checkNames() error {
	var names []string
	for _, key := range slices.Concat(p.Keys, p.Gateway.Keys) {
		names = append(names, key.Name, key.InLane())
	}
	for _, entry := range slices.Concat(p.Env, p.Gateway.Env) {
		name, _, hasValue := strings.Cut(entry, "=")
		if !hasValue {
			return errors.New(`each entry of "env" is NAME=VALUE`)
		}
		names = append(names, name)
	}
	for _, pattern := range p.ModelVariables {
		names = append(names, strings.ReplaceAll(pattern, "*", "X"))
	}
	for _, name := range names {
		if secrets.CheckName(name) != nil {
			return errors.New("one of its keys or variables has a name that no variable of a lane may have")
		}
	}
	return nil
}
