package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestABundlesServersAreHeldToTheRulesOfSettings(t *testing.T) {
	good := func() lane.RunConfig {
		return lane.RunConfig{
			Database: &lane.DatabaseConfig{Start: true, ServerAccess: lane.ServerAccess{User: "shop", Password: new(""), Hosts: []string{"pg"}}},
			Services: []lane.ServiceConfig{{Key: "cache", Kind: Redis, Port: 6379}, {Key: "mail", Port: 25, Env: []string{"A="}}},
		}
	}
	if err := CheckRecordedServers(good()); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		spoil func(*lane.RunConfig)
		want  string
	}{
		{func(r *lane.RunConfig) { r.Database.User = "a'; DROP" }, "database's login"},
		{func(r *lane.RunConfig) { r.Database.Hosts = []string{"a\n::1 b"} }, "database's login"},
		{func(r *lane.RunConfig) { r.Services[0].Key = "../home" }, "not well formed"},
		{func(r *lane.RunConfig) { r.Services[0].Key = "" }, "not well formed"},
		{func(r *lane.RunConfig) { r.Services[0].Key = "mail" }, "not well formed"},
		{func(r *lane.RunConfig) { r.Services[0].Kind = "postgres" }, "not well formed"},
		{func(r *lane.RunConfig) { r.Services[1].Env = []string{"HOME"} }, "not well formed"},
		{func(r *lane.RunConfig) { r.Services[1].Port = 0 }, "not well formed"},
		{func(r *lane.RunConfig) { r.Services[1].Port = 6379 }, "both want port 6379"},
		{func(r *lane.RunConfig) { r.Services = slices.Repeat(r.Services, MaxServices) }, "over 8 services"},
	} {
		run := good()
		tc.spoil(&run)
		if err := CheckRecordedServers(run); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v, want %q", run, err, tc.want)
		}
	}
}
