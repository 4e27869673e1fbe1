package host

import (
	"context"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

var (
	oldestKernel   = version{5, 11} // the first to mount an overlay in a user namespace
	oldestGit      = version{2, 32}
	mergingGit     = version{2, 38} // the first with merge-tree --write-tree
	oldestPodman   = version{4, 3}
	untestedPodman = version{6}
	cgroupV2Podman = version{6} // the first that exits on any other cgroups
)

// prerequisites checks the things that Setup cannot provide, because it installs no
// packages.
func (m *machine) prerequisites(ctx context.Context) []Finding {
	return []Finding{m.kernel(), m.userNamespaces(), m.git(ctx), m.podman(ctx), m.idMappers(), m.nsenter(), m.runtime()}
}

func (m *machine) kernel() Finding {
	const c check = "kernel"
	v := versionIn(m.read("/proc/sys/kernel/osrelease"))
	if v.before(oldestKernel) {
		return c.fail("Linux %s has no rootless overlay mounts", v).withFix("boot Linux " + oldestKernel.String() + " or newer")
	}
	return c.ok("Linux %s", v)
}

func (m *machine) userNamespaces() Finding {
	const c check = "user namespaces"
	enable := func(setting string) string {
		return "echo " + setting + " | " + m.asRoot("tee -a /etc/sysctl.d/60-userns.conf") + " && " + m.asRoot("sysctl --system")
	}
	switch {
	case !m.exists("/proc/self/ns/user"):
		return c.fail("this kernel was built without them").withFix("boot a kernel with CONFIG_USER_NS")
	case m.read("/proc/sys/user/max_user_namespaces") == "0":
		return c.fail("they are turned off").withFix(enable("user.max_user_namespaces=15000"))
	case m.read("/proc/sys/kernel/unprivileged_userns_clone") == "0":
		return c.fail("only root may make them").withFix(enable("kernel.unprivileged_userns_clone=1"))
	case m.read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") != "1":
		return c.ok("available")
	}
	// Ubuntu's AppArmor profile applies only to the path of Ubuntu's own Podman. Another
	// Podman may have a profile that we do not know of, so this is only a warning.
	podman, _ := m.lookPath("podman")
	if podman != "/usr/bin/podman" && podman != "/bin/podman" || !m.exists("/etc/apparmor.d/podman") {
		return c.warn("AppArmor keeps them from programs without a profile, and there is none for this podman").
			withFix(m.installCommand("apparmor podman", "podman") + ", and put /usr/bin first on PATH")
	}
	return c.ok("restricted by AppArmor, which has a profile for podman")
}

func (m *machine) git(ctx context.Context) Finding {
	const c check = "git"
	switch v := m.versionOf(ctx, "git"); {
	case v == nil:
		return c.fail("not installed").withFix(m.installCommand("git", "git"))
	case v.before(oldestGit):
		return c.fail("%s is too old", v).withFix("install git " + oldestGit.String() + " or newer")
	case v.before(mergingGit):
		return c.warn("%s runs lanes, but cannot merge their changes, as rebase and integrate do", v).
			withFix("install git " + mergingGit.String() + " or newer")
	default:
		return c.ok("%s", v)
	}
}

func (m *machine) podman(ctx context.Context) Finding {
	const c check = "podman"
	const needV2 = "boot with systemd.unified_cgroup_hierarchy=1 on the kernel's command line, or install Podman 5"
	switch v := m.versionOf(ctx, "podman"); {
	case v == nil && m.hasProgram("podman") && !m.cgroupV2():
		return c.fail("it does not run, perhaps because Podman 6 needs cgroup v2, and this host has v1 or hybrid cgroups").withFix(needV2)
	case v == nil:
		return c.fail("not installed").withFix(m.installCommand("podman", "podman"))
	case !v.before(cgroupV2Podman) && !m.cgroupV2():
		return c.fail("%s needs cgroup v2, and this host has v1 or hybrid cgroups", v).withFix(needV2)
	case v.before(oldestPodman):
		return c.fail("%s is too old", v).
			withFix("install Podman " + oldestPodman.String() + " or newer, as in Debian 12, Ubuntu 24.04, RHEL 9.2 and later releases")
	case !v.before(untestedPodman):
		return c.warn("%s is newer than Laneward has been tested with", v).withFix("if lanes do not start, install Podman 5")
	default:
		return c.ok("%s", v)
	}
}

func (m *machine) idMappers() Finding {
	const c check = "newuidmap"
	if !m.hasProgram("newuidmap") || !m.hasProgram("newgidmap") {
		return c.fail("not installed; Podman maps ids with it").withFix(m.installCommand("uidmap", "shadow-utils"))
	}
	return c.ok("installed")
}

// nsenter is run by sandbox/hostedits, because a Go program has threads and so cannot enter a
// user namespace by itself. Lanes start without it, so its absence is only a warning.
func (m *machine) nsenter() Finding {
	const c check = "nsenter"
	switch {
	case m.hasProgram("nsenter"):
		return c.ok("installed")
	case m.isRoot:
		return c.ok("not installed, and root does not need it")
	}
	return c.warn("not installed; a running lane with install steps may miss your edits to its worktree, and lose its own to those files").
		withFix(m.installCommand("util-linux", "util-linux"))
}

func (m *machine) cgroupV2() bool { return m.exists(engine.CgroupRoot + "/cgroup.controllers") }

func (m *machine) runtime() Finding {
	const c check = "runtime"
	switch hybrid := m.exists(engine.CgroupRoot + "/unified/cgroup.controllers"); {
	case hybrid && m.hasProgram("runc"):
		return c.ok("runc, since crun refuses this host's hybrid cgroups")
	case hybrid:
		return c.fail("this host has hybrid cgroups, which crun refuses, and runc is not on PATH").withFix(m.installCommand("runc", "runc"))
	case m.hasProgram("crun"):
		return c.ok("crun")
	case m.hasProgram("runc"):
		return c.ok("runc")
	}
	// This is only a warning, because Podman also looks in directories of its own.
	return c.warn("neither crun nor runc is on PATH").withFix(m.installCommand("crun", "crun"))
}

// selinux says what SELinux does for lanes. A host without it gets no finding.
func (m *machine) selinux() []Finding {
	const c check = "selinux"
	if m.read("/sys/fs/selinux/enforce") != "1" {
		return nil
	}
	return []Finding{c.ok("confines lanes, except one that mounts a toolchain, agent or other path without the type container_ro_file_t")}
}
