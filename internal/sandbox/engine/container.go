package engine

import "github.com/opencontainers/runtime-spec/specs-go"

// Container is the part of Podman's container specification that Laneward
// sets, under the names that 4.3 and 5.x share. A false boolean is sent too,
// because Podman takes a missing one from containers.conf.
type Container struct {
	Name       string            `json:"name"`
	Image      string            `json:"image"`
	Labels     map[string]string `json:"labels"`
	Entrypoint []string          `json:"entrypoint"`
	Command    []string          `json:"command"`
	WorkDir    string            `json:"work_dir"`
	Hostname   string            `json:"hostname"`
	User       string            `json:"user"`
	Passwd     string            `json:"passwd_entry"`
	Remove     bool              `json:"remove"`
	Volatile   bool              `json:"volatile"`
	Systemd    string            `json:"systemd"`
	SDNotify   string            `json:"sdnotifyMode"`

	StopSignal  int `json:"stop_signal,omitempty"`
	StopTimeout int `json:"stop_timeout,omitempty"`

	UserNS Namespace `json:"userns"`
	NetNS  Namespace `json:"netns"`
	PidNS  Namespace `json:"pidns"`
	IpcNS  Namespace `json:"ipcns"`
	UtsNS  Namespace `json:"utsns"`

	CapDrop         []string          `json:"cap_drop"`
	CapAdd          []string          `json:"cap_add,omitempty"`
	NoNewPrivileges bool              `json:"no_new_privileges"`
	SELinux         []string          `json:"selinux_opts,omitempty"`
	Sysctl          map[string]string `json:"sysctl,omitempty"`
	HostEnv         bool              `json:"env_host"`
	HostProxy       bool              `json:"httpproxy"`
	ImageHosts      bool              `json:"use_image_hosts"`
	ImageResolvConf bool              `json:"use_image_resolve_conf"`

	ReadOnly       bool          `json:"read_only_filesystem"`
	ReadWriteTmpfs bool          `json:"read_write_tmpfs"`
	ImageVolumes   string        `json:"image_volume_mode"`
	Mounts         []specs.Mount `json:"mounts"`
	ShmSize        int64         `json:"shm_size,omitempty"`

	Resources *specs.LinuxResources `json:"resource_limits,omitempty"`
	Rlimits   []specs.POSIXRlimit   `json:"r_limits,omitempty"`
	Log       Log                   `json:"log_configuration"`
	Health    Health                `json:"healthconfig"`
	HealthLog string                `json:"healthLogDestination"`
}

// Namespace says how a kernel namespace is made.
type Namespace struct {
	Mode string `json:"nsmode"`
}

// Log says where a container's own output goes.
type Log struct {
	Driver string `json:"driver"`
}

// Health overrides an image's health check.
type Health struct {
	Test []string
}
