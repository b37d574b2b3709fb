package catalog

// These are the likely errors of several tools. Each error's own hint has the next step, and the server's instructions
// say what the reasons mean, so a tool only names them.
const (
	reachErrors     = "device_unavailable, timeout, guard_denied"
	attributeErrors = "protocol_error (it lacks that, or refused), permission_denied (call ble_pair), " + reachErrors
	writeErrors     = "guard_denied (needs write access), protocol_error, device_unavailable, timeout." +
		" After \"outcome unknown\", do not just write again"
	fileErrors  = "config_error (names the file or line)"
	valueErrors = "device_unavailable (the owner must connect it), guard_denied," +
		" protocol_error (see details.available)"
	outputErrors = "guard_denied (cap, lock, grant or Stop), config_error, device_unavailable"
	stopErrors   = "on \"stop unconfirmed\", tell the person to turn it off by hand"
)
