// Package layout names the places inside a sandbox that host and guest agree on.
package layout

// Paths of the lane.
const (
	Worktree = "/workspace"
	GitDir   = Worktree + "/.git"
	Home     = "/home/lane"
	// GitHooks is where GitDir/hooks leads. It starts empty in each container.
	GitHooks = "/run/git-hooks"
	// Toolchains holds mounts whose bin directory joins the PATH.
	Toolchains = "/opt/toolchains"
)

// Paths that are baked into the image.
const (
	Baked = "/opt/laneward"
	Bin   = Baked + "/bin"
	Guest = Bin + "/laneward-guest"
	// RealGit links to the image's own git, which the shim starts.
	RealGit = Baked + "/libexec/git"
	// Programs lists the programs on the image's own PATH, a path to a line.
	Programs = Baked + "/programs"
	// RustToolchain links to the default toolchain of the image's rustup, if it has one.
	RustToolchain = Baked + "/rust-toolchain"
)

// Paths that the host mounts for each container.
const (
	// ControlDir is where the guest listens for the host.
	ControlDir    = "/run/laneward/control"
	ControlSocket = "socket"
	// Etc is read-only.
	Etc = "/run/laneward/etc"
	// GitStrict and GitSetup are files in Etc whose presence sets the shim's
	// policy. They are not environment variables, because agents clear those.
	GitStrict = "git-strict"
	GitSetup  = "git-setup"
	// LanePath is the file in Etc that holds the lane's PATH, for a login shell that was started without it.
	LanePath = "path"
	// CABundle is the file in Etc that holds the certificates to trust.
	CABundle = "ca.pem"
	// JavaStore is the file in Etc that holds the same certificates for the JVM.
	JavaStore = "ca.jks"
)

// Addresses in the container's own network namespace, served by the host.
const (
	ProxyAddress   = "127.0.0.1:31280"
	RefusalAddress = "@laneward/git-refusals"
	ToolsAddress   = "@laneward/tools"
)

// ScratchDirs start empty and end with the container.
var ScratchDirs = []string{"/tmp", "/var/tmp", "/run"}
