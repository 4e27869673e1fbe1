package host

import (
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

// limits reports which limits the kernel enforced on the trial sandbox, and why
// it did not enforce the others.
func (m *machine) limits(e *engine.Engine, r trialResult) Finding {
	const c check = "limits"
	cause, fix := m.whyNoCgroups(e)
	switch {
	case !r.started && cause == "":
		return c.skipped("a sandbox that starts")
	case !r.started:
		return c.warn("memory and cpus will not be enforced: %s", cause).withFix(fix)
	case len(r.unenforced) == 0:
		return c.ok("memory, cpus and pids are enforced")
	case cause == "":
		cause = "systemd does not delegate the controllers to " + e.Name
		fix = `printf '[Service]\nDelegate=cpu memory pids\n' | ` +
			m.asRoot("install -D -m 644 /dev/stdin /etc/systemd/system/user@.service.d/delegate.conf") + ", then reboot"
	}
	return c.warn("%s not enforced: %s", listWithVerb(r.unenforced), cause).withFix(fix)
}

// whyNoCgroups says why the account can have no cgroups at all, and how to fix that.
// Both are empty if it can have them.
func (m *machine) whyNoCgroups(e *engine.Engine) (cause, fix string) {
	session := fmt.Sprintf("/run/user/%d", e.UID)
	switch {
	case !m.cgroupV2():
		return "this host uses cgroup v1, where rootless containers get no cgroup",
			"boot with systemd.unified_cgroup_hierarchy=1 on the kernel's command line"
	case !m.systemdRuns():
		return "systemd, which hands out cgroups, does not run here", "boot with systemd"
	case !m.exists(session + "/systemd"):
		return e.Name + " has no systemd user manager", m.lingerCommand(e)
	case !m.exists(session + "/bus"):
		return e.Name + " has no session bus", m.installCommand("dbus-user-session", "dbus") + ", then reboot"
	}
	return "", ""
}

// listWithVerb returns "a is", or "a, b and c are".
func listWithVerb(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0] + " is"
	}
	return strings.Join(names[:last], ", ") + " and " + names[last] + " are"
}

func (m *machine) lingering(e *engine.Engine) Finding {
	const c check = "lingering"
	switch {
	case !m.systemdRuns():
		return c.ok("not needed, since systemd does not run here")
	case m.lingers(e):
		return c.ok("on for %s", e.Name)
	case e.ServiceAccount:
		return c.warn("off for %s, so its lanes have no limits", e.Name).withFix(m.lingerCommand(e))
	}
	return c.warn("off for %s, so lanes end when you log out", e.Name).withFix(m.lingerCommand(e))
}

func (m *machine) lingerCommand(e *engine.Engine) string {
	return m.asRoot("loginctl enable-linger %s", e.Name)
}
