package host

import (
	"testing"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// checksWithoutEngine makes every check that needs no engine.
func checksWithoutEngine(t *testing.T, m *machine) []Finding {
	return append(m.prerequisites(t.Context()), m.subordinateIDs(person), m.lingering(person))
}

func TestEachFaultIsFoundAloneWithItsFix(t *testing.T) {
	const (
		apparmor = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
		v2       = "sys/fs/cgroup/cgroup.controllers"
		hybrid   = "sys/fs/cgroup/unified/cgroup.controllers"
	)
	for name, c := range map[string]struct {
		host                       fixture
		check, status, detail, fix string
	}{
		"old kernel":       {fixture{"proc/sys/kernel/osrelease": "5.4.0-150-generic"}, "kernel", Fail, "5.4.0", "5.11"},
		"oldest kernel":    {fixture{"proc/sys/kernel/osrelease": "5.11-rc1"}, "kernel", OK, "5.11", ""},
		"no namespaces":    {fixture{"proc/self/ns/user": absent}, "user namespaces", Fail, "without", "CONFIG_USER_NS"},
		"namespaces off":   {fixture{"proc/sys/user/max_user_namespaces": "0\n"}, "user namespaces", Fail, "off", "user.max_user_namespaces=15000 | sudo tee"},
		"root's alone":     {fixture{"proc/sys/kernel/unprivileged_userns_clone": "0\n"}, "user namespaces", Fail, "only root", "unprivileged_userns_clone=1"},
		"no profile":       {fixture{apparmor: "1\n"}, "user namespaces", Warn, "AppArmor", "sudo apt-get install apparmor podman"},
		"a profile":        {fixture{apparmor: "1\n", "etc/apparmor.d/podman": ""}, "user namespaces", OK, "profile", ""},
		"no git":           {fixture{"git": absent}, "git", Fail, "not installed", "sudo apt-get install git"},
		"old git":          {fixture{"git": "git version 2.9.5"}, "git", Fail, "2.9.5", "2.32"},
		"git before merge": {fixture{"git": "git version 2.37.7"}, "git", Warn, "rebase and integrate", "2.38"},
		"git that merges":  {fixture{"git": "git version 2.38.0"}, "git", OK, "2.38.0", ""},
		"no podman":        {fixture{"podman": absent, "apt-get": absent, "dnf": ""}, "podman", Fail, "not installed", "sudo dnf install podman"},
		"old podman":       {fixture{"podman": "podman version 3.4.4"}, "podman", Fail, "3.4.4", "4.3"},
		"podman 4.10":      {fixture{"podman": "podman version 4.10.0-dev"}, "podman", OK, "4.10.0", ""},
		"future podman":    {fixture{"podman": "podman version 6.0.0"}, "podman", Warn, "6.0.0", "Podman 5"},
		"podman 6, hybrid": {fixture{"podman": "podman version 6.0.0", v2: absent, hybrid: "", "runc": ""}, "podman", Fail, "needs cgroup v2", "unified_cgroup_hierarchy=1"},
		"podman exits, v1": {fixture{"podman": "Cgroups v1 not supported", v2: absent}, "podman", Fail, "does not run", "Podman 5"},
		"no mapper, apt":   {fixture{"newgidmap": absent}, "newuidmap", Fail, "not installed", "sudo apt-get install uidmap"},
		"no mapper, dnf":   {fixture{"newuidmap": absent, "apt-get": absent, "dnf": ""}, "newuidmap", Fail, "", "sudo dnf install shadow-utils"},
		"no nsenter, apt":  {fixture{"nsenter": absent}, "nsenter", Warn, "not installed", "sudo apt-get install util-linux"},
		"no nsenter, dnf":  {fixture{"nsenter": absent, "apt-get": absent, "dnf": ""}, "nsenter", Warn, "your edits", "sudo dnf install util-linux"},
		"another family":   {fixture{"git": absent, "apt-get": absent}, "git", Fail, "", "package manager"},
		"hybrid and crun":  {fixture{v2: absent, hybrid: ""}, "runtime", Fail, "hybrid", "install runc"},
		"hybrid and runc":  {fixture{v2: absent, hybrid: "", "runc": ""}, "runtime", OK, "runc", ""},
		"lingering off":    {fixture{"var/lib/systemd/linger/dev": absent}, "lingering", Warn, "log out", "sudo loginctl enable-linger dev"},
		"no systemd":       {fixture{"var/lib/systemd/linger/dev": absent, "run/systemd/system": absent}, "lingering", OK, "not needed", ""},

		"no ids": {fixture{"etc/subuid": "other:100000:65536", "etc/subgid": absent}, "subordinate ids", Fail, "65536",
			"sudo usermod --add-subuids 165536-231071 --add-subgids 100000-165535 dev && podman system migrate"},
		"too few ids":     {fixture{"etc/subgid": "dev:100000:1000"}, "subordinate ids", Fail, "", "usermod --add-subgids 101000-166535 dev"},
		"ids by number":   {fixture{"etc/subuid": "# ids\r\n\r\n1234:300000:65536\r\n"}, "subordinate ids", OK, "from 300000", ""},
		"ids in two runs": {fixture{"etc/subuid": "dev:900000:40000\ndev:200000:40000"}, "subordinate ids", OK, "80000 from 200000", ""},
		"ids elsewhere":   {fixture{"etc/subuid": absent, "etc/nsswitch.conf": "passwd: files\nsubid:  sss\n"}, "subordinate ids", OK, "sss", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var found Finding
			for _, f := range checksWithoutEngine(t, c.host.machine()) {
				if f.Name == c.check {
					found = f
				} else if f.Status != OK {
					t.Errorf("also found %+v", f)
				}
			}
			expect(t, found, c.status, c.detail, c.fix)
		})
	}
}

func TestRootNeedsNoNsenter(t *testing.T) {
	m := fixture{"nsenter": absent}.machine()
	m.isRoot = true
	expect(t, m.nsenter(), OK, "does not need it", "")
}

func TestSetupStopsAtAFailureButNotAtAWarning(t *testing.T) {
	if err := firstFailure(checksWithoutEngine(t, fixture{"podman": "6.0.0"}.machine())...); err != nil {
		t.Errorf("a warning gave %v", err)
	}
	m := fixture{"podman": absent}.machine()
	m.isRoot = true
	err := firstFailure(checksWithoutEngine(t, m)...)
	if err == nil || err.Error() != "podman: not installed" || fault.HintOf(err) != "apt-get install podman" {
		t.Errorf("got %v with hint %q", err, fault.HintOf(err))
	}
}

func TestFreeIDsOverlapNobody(t *testing.T) {
	for taken, want := range map[string]string{
		"":                                   "100000-165535",
		"a:165536:65536":                     "100000-165535",
		"a:165535:65536":                     "231071-296606",
		"b:231072:65536\na:100000:65536":     "165536-231071",
		"a:100000:1000000000\nb:200000:1000": "1000100000-1000165535",
	} {
		if got := (fixture{"etc/subuid": taken}).machine().freeIDs(subUIDs); got != want {
			t.Errorf("beside %q: got %s, want %s", taken, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	ran := func(unenforced ...string) trialResult { return trialResult{started: true, unenforced: unenforced} }
	v1 := fixture{"sys/fs/cgroup/cgroup.controllers": absent}
	for name, c := range map[string]struct {
		host                fixture
		trial               trialResult
		status, detail, fix string
	}{
		"all hold":       {nil, ran(), OK, "are enforced", ""},
		"no sandbox":     {nil, trialResult{}, Warn, "not checked", ""},
		"v1, no sandbox": {v1, trialResult{}, Warn, "cgroup v1", "unified_cgroup_hierarchy=1"},
		"v1":             {v1, ran("memory", "cpus"), Warn, "memory and cpus are not enforced: this host uses cgroup v1", "unified_cgroup_hierarchy=1"},
		"no systemd":     {fixture{"run/systemd/system": absent}, ran("memory", "cpus", "pids"), Warn, "memory, cpus and pids are not", "systemd"},
		"no manager":     {fixture{"run/user/1234/systemd": absent}, ran("memory"), Warn, "user manager", "enable-linger dev"},
		"no bus":         {fixture{"run/user/1234/bus": absent}, ran("memory"), Warn, "bus", "install dbus-user-session"},
		"no delegation":  {nil, ran("cpus"), Warn, "cpus is not enforced", "Delegate=cpu memory pids"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, c.host.machine().limits(person, c.trial), c.status, c.detail, c.fix)
		})
	}
}

func TestEngineFindings(t *testing.T) {
	var info engine.Info
	expect(t, isolation(&info), Fail, "not rootless", "containers.conf")
	info.Host.Security.Rootless = true
	expect(t, isolation(&info), Fail, "seccomp", "distribution")
	info.Host.Security.SeccompEnabled = true
	expect(t, isolation(&info), OK, "rootless, seccomp", "")

	m := fixture{}.machine()
	info.Store.GraphDriverName = "vfs"
	expect(t, m.storage(person, &info), Warn, "vfs", "/home/dev/.config/containers/storage.conf")
	info.Store.GraphDriverName = "overlay"
	expect(t, m.storage(person, &info), OK, "overlay", "")
}
