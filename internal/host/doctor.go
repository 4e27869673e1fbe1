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

// Doctor checks whether this host can run lanes, skipping the checks that an earlier
// failure makes impossible. It starts the engine's service and one short-lived
// sandbox. The only other thing that it changes is Laneward's own unit file.
func Doctor(ctx context.Context) []Finding {
	m := thisMachine()
	findings := append(m.prerequisites(ctx), m.selinux()...)
	e, err := engine.Find()
	if err != nil {
		return append(findings, checkAccount.failWith(err), guest(ctx), checkEngine.skipped("the account"))
	}
	findings = append(findings, m.account(e), m.subordinateIDs(e))

	blocked := firstFailure(findings...) != nil
	findings = append(findings, guest(ctx))
	var tried trialResult
	switch {
	case blocked:
		findings = append(findings, checkEngine.skipped("the fixes above"))
	case e.WouldPickVFS(ctx):
		findings = append(findings, checkEngine.fail("not set up yet").withFix(runSetup))
	default:
		tried = m.tryEngine(ctx, e)
	}
	findings = append(findings, tried.findings...)
	return append(findings, m.limits(e, tried), m.lingering(e))
}

func (m *machine) account(e *engine.Engine) Finding {
	if e.ServiceAccount && !isRestricted(home.SystemLanes, m.laneUIDs(e)) {
		return checkAccount.fail("%s should be root's, and open to %s alone", home.SystemLanes, e.Name).withFix(runSetup)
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

// A trialResult is the result of tryEngine.
type trialResult struct {
	findings []Finding
	// started is true if a sandbox ran. Only then is unenforced, the names of the limits
	// that did not hold, known.
	started    bool
	unenforced []string
}

// tryEngine checks the engine and the images, and then starts and closes a sandbox.
func (m *machine) tryEngine(ctx context.Context, e *engine.Engine) (r trialResult) {
	report := func(findings ...Finding) {
		r.findings = append(r.findings, findings...)
	}
	info, err := engineInfo(ctx, e)
	if err != nil {
		report(checkEngine.failWith(err).withFix(hintOr(err, podmanDebugHint(e))))
		return r
	}
	report(isolation(info), m.storage(e, info))

	builder := &image.Builder{Engine: e}
	base, err := builder.Find(ctx, image.DefaultBase)
	if errors.Is(err, engine.ErrNotFound) {
		err = fault.Host("%s is not built yet", image.DefaultBase).Hint(runSetup)
	}
	if err != nil {
		report(checkImage.failWith(err), checkSandbox.skipped("the image"))
		return r
	}
	report(checkImage.ok("%s", image.DefaultBase))

	lane, err := builder.FindLane(ctx, base)
	if err != nil {
		report(checkSandbox.skipped("the guest baked into the image").withFix(runSetup))
		return r
	}
	began := time.Now()
	r.unenforced, err = trial(ctx, e, lane)
	if err != nil {
		report(checkSandbox.failWith(err).withFix(hintOr(err, podmanDebugHint(e))))
		return r
	}
	r.started = true
	report(checkSandbox.ok("started, verified and closed in %.1fs", time.Since(began).Seconds()))
	report(database(ctx, builder))
	return r
}

func engineInfo(ctx context.Context, e *engine.Engine) (*engine.Info, error) {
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
		return checkEngine.fail("Podman is not rootless").withFix("remove any remote or rootful setting from Podman's containers.conf")
	case !info.Host.Security.SeccompEnabled:
		return checkEngine.fail("Podman has no seccomp support here").withFix("use the distribution's own kernel and Podman, which have it")
	}
	return checkEngine.ok("Podman %s with %s: rootless, seccomp", info.Version.Version, info.Host.OCIRuntime.Name)
}

func podmanDebugHint(e *engine.Engine) string {
	return podmanCommand(e) + " --log-level=debug info shows what Podman objects to"
}

// podmanCommand returns the command with which the caller reaches the engine's Podman.
func podmanCommand(e *engine.Engine) string {
	if e.ServiceAccount {
		return "laneward podman"
	}
	return "podman"
}

// hintOr returns err's hint, or otherwise if there is none or it only says to run
// laneward doctor.
func hintOr(err error, otherwise string) string {
	if hint := fault.HintOf(err); hint != "" && hint != fault.Doctor {
		return hint
	}
	return otherwise
}
