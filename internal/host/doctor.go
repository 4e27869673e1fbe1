package host

import (
	"context"
	"errors"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	checkAccount check = "account"
	checkEngine  check = "engine"
	checkImage   check = "image"
	checkSandbox check = "sandbox"
)

// Doctor makes every check that the ones before it leave possible. It starts
// the engine's service and one short-lived sandbox, and changes nothing else
// but Laneward's own unit file.
func Doctor(ctx context.Context) []Finding {
	m := thisMachine()
	findings := m.prerequisites(ctx)
	e, err := engine.Find()
	if err != nil {
		return append(findings, checkAccount.failWith(err), guest(ctx), checkEngine.needs("the account"))
	}
	findings = append(findings, m.account(e), m.subordinateIDs(e))

	blocked := firstFailure(findings...) != nil
	findings = append(findings, guest(ctx))
	var lanes trialResult
	switch {
	case blocked:
		findings = append(findings, checkEngine.needs("the fixes above"))
	case e.WouldPickVFS(ctx):
		findings = append(findings, checkEngine.fail("not set up yet").fix(runSetup))
	default:
		lanes = m.tryEngine(ctx, e)
	}
	findings = append(findings, lanes.findings...)
	return append(findings, m.limits(e, lanes), m.lingering(e))
}

func (m *machine) account(e *engine.Engine) Finding {
	if e.ServiceAccount && !admitsOnly(home.SystemLanes, m.entrants(e)) {
		return checkAccount.fail("%s should be root's, and open to %s alone", home.SystemLanes, e.Name).fix(runSetup)
	}
	return checkAccount.ok("lanes run as %s (uid %d)", e.Name, e.UID)
}

func guest(ctx context.Context) Finding {
	const c check = "guest"
	if err := image.CheckGuest(ctx); err != nil {
		return c.failWith(err)
	}
	return c.ok("installed beside laneward")
}

// trialResult is what came of using the engine.
type trialResult struct {
	findings []Finding
	// started says that a sandbox ran, and so that unenforced is known.
	started    bool
	unenforced []string
}

func (m *machine) tryEngine(ctx context.Context, e *engine.Engine) (r trialResult) {
	report := func(findings ...Finding) trialResult {
		r.findings = append(r.findings, findings...)
		return r
	}
	info, err := describe(ctx, e)
	if err != nil {
		return report(checkEngine.failWith(err).fix(adviceOn(err, seePodman(e))))
	}
	report(isolation(info), m.storage(e, info))

	builder := &image.Builder{Engine: e}
	base, err := builder.Find(ctx, image.DefaultBase)
	if errors.Is(err, engine.ErrNotFound) {
		err = fault.Host("%s is not built yet", image.DefaultBase).Hint(runSetup)
	}
	if err != nil {
		return report(checkImage.failWith(err), checkSandbox.needs("the image"))
	}
	report(checkImage.ok("%s", image.DefaultBase))
	lane, err := builder.FindBaked(ctx, base)
	if err != nil {
		return report(checkSandbox.needs("the guest baked into the image").fix(runSetup))
	}

	began := time.Now()
	if r.unenforced, err = trial(ctx, e, lane); err != nil {
		return report(checkSandbox.failWith(err).fix(adviceOn(err, seePodman(e))))
	}
	r.started = true
	return report(checkSandbox.ok("started, verified and closed in %.1fs", time.Since(began).Seconds()), database(ctx, builder))
}

func describe(ctx context.Context, e *engine.Engine) (*engine.Info, error) {
	client, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Info(ctx)
}

func isolation(info *engine.Info) Finding {
	switch {
	case !info.Host.Security.Rootless:
		return checkEngine.fail("Podman is not rootless").fix("remove any remote or rootful setting from Podman's containers.conf")
	case !info.Host.Security.SeccompEnabled:
		return checkEngine.fail("Podman has no seccomp support here").fix("use the distribution's own kernel and Podman, which have it")
	}
	return checkEngine.ok("Podman %s with %s: rootless, seccomp", info.Version.Version, info.Host.OCIRuntime.Name)
}

func seePodman(e *engine.Engine) string {
	return podmanOf(e) + " --log-level=debug info shows what Podman objects to"
}

// podmanOf is what the caller types to reach the engine.
func podmanOf(e *engine.Engine) string {
	if e.ServiceAccount {
		return "laneward podman"
	}
	return "podman"
}

// adviceOn gives the hint of err, unless that leads back here.
func adviceOn(err error, otherwise string) string {
	if hint := fault.HintOf(err); hint != "" && hint != "laneward doctor" {
		return hint
	}
	return otherwise
}
