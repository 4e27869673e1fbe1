package layout

// Paths in the container of a service, such as a lane's database.
const (
	// ServiceEtc is read-only. It holds the guest, ServiceCommand and the files that the server is started with.
	ServiceEtc     = "/laneward/etc"
	ServiceCommand = "command.json"
	// ServiceData is where a built-in server keeps its data.
	ServiceData = "/laneward/data"
	// ServiceRun holds the socket on which the guest serves the host, and what the server prints.
	ServiceRun    = "/laneward/run"
	ServiceSocket = "socket"
	ServiceLog    = "log"
)

// WaitingName is the process name of a service's guest while it waits for the host's go-ahead. The kernel keeps 15 bytes.
const WaitingName = "laneward-wait"
