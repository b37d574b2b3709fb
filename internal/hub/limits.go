package hub

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Defaults of the requests, in seconds and counts. All but the last are BLEA's.
const (
	DefaultTimeout          = 10.0
	DefaultScanTimeout      = 5.0
	DefaultDoctorTimeout    = 1.0
	DefaultListenDuration   = 10.0
	DefaultExchangeDuration = 5.0
	DefaultPairTimeout      = 60.0
	DefaultMaxReads         = 32
	DefaultCaptureReads     = 128
	DefaultAuditLimit       = 50
)

const (
	// MaxAgentSeconds bounds any time that an agent asks for. A cursor listens for longer.
	MaxAgentSeconds = 600.0
	maxOwnerSeconds = 365 * 24 * 3600.0

	// twinWait is how long a search by name goes on after a match, in case a second device has the name.
	twinWait = time.Second
	// accessCheckEvery is how soon another process's revocation ends listening and frees the link.
	accessCheckEvery = 200 * time.Millisecond
	// idleCheckEvery is how late an idle link may be closed where nothing else needs a look at it.
	idleCheckEvery = 15 * time.Second
	// stopTimeout is how long connecting for a stop that is owed may take at the most.
	stopTimeout = 20 * time.Second
	// releaseTimeout bounds a disconnect, which takes bluetoothd over two seconds.
	releaseTimeout = 8 * time.Second

	// maxScanned bounds a scan among devices that keep changing address. Later ones are left out.
	maxScanned = 10_000
	// maxSessions bounds the devices remembered. Unconnected ones make room, oldest first.
	maxSessions = 256
	// maxStopSearches bounds the stops that are scanning for a device. One more stops all that is running instead.
	maxStopSearches = 8
	// maxStreams bounds the buffers that wait for a cursor. Ended ones make room first, then the oldest.
	maxStreams = 16
	// streamLifetime is how long a buffer waits for its next fetch.
	streamLifetime = 10 * time.Minute
	// A buffer past either bound drops its oldest values, and counts them.
	maxBufferedValues = 16_384
	maxBufferedBytes  = 2 << 20
	// maxAgentSubscriptions keeps the summary of an observation within a result.
	maxAgentSubscriptions = 24
	// maxReplays bounds the captures that are open as devices. The oldest makes room.
	maxReplays = 4
	// maxListedDescriptors keeps one characteristic within a result.
	maxListedDescriptors = 40
	// maxStoredText bounds, in characters, a name or a reason that is stored.
	maxStoredText = 200
)

// seconds checks a request's length of time, which may be zero.
func (c *call) seconds(name string, value float64) (time.Duration, error) {
	limit := MaxAgentSeconds
	if c.caller.Owner {
		limit = maxOwnerSeconds
	}
	if value >= 0 && value <= limit { // false for NaN
		return time.Duration(value * float64(time.Second)), nil
	}
	return 0, ble.Errorf(ble.ConfigError, "%s is %v, and must be from 0 to %.0f seconds", name, value, limit).
		WithHint("Give %s in seconds, within that range.", name)
}

// positiveSeconds is seconds for a time that cannot be zero.
func (c *call) positiveSeconds(name string, value float64) (time.Duration, error) {
	if value <= 0 {
		return 0, ble.Errorf(ble.ConfigError, "%s must be greater than zero", name).WithHint("Give %s in seconds, such as 10.", name)
	}
	return c.seconds(name, value)
}

func atLeast(name string, value, least int) error {
	if value < least {
		return ble.Errorf(ble.ConfigError, "%s is %d, and must be at least %d", name, value, least).WithHint("Raise %s, or leave it out.", name)
	}
	return nil
}
