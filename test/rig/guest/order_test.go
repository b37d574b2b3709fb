//go:build rigguest

package guest

import (
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// requestOrder has the peripheral handle requests in the order in which they arrive, as a device does. The bus gives
// each call a goroutine of its own, and bluetoothd does not wait for the answer to a subscription, to its end, or to a
// write without response. So a later call could overtake any of those.
type requestOrder struct {
	mu sync.Mutex
	// serials has the calls that have not been handled, the oldest first.
	serials []uint32
}

// note is given each message as it arrives. The handler of each call that it notes must use awaitTurn.
func (o *requestOrder) note(m *dbus.Message) {
	switch m.Headers[dbus.FieldMember].Value() {
	case "ReadValue", "WriteValue", "StartNotify", "StopNotify":
		o.mu.Lock()
		defer o.mu.Unlock()
		o.serials = append(o.serials, m.Serial())
	}
}

// awaitTurn returns once every earlier call has been handled. Call finish when this one has been.
func (o *requestOrder) awaitTurn(call dbus.Message) (finish func()) {
	isNext := func() bool {
		o.mu.Lock()
		defer o.mu.Unlock()
		return o.serials[0] == call.Serial()
	}
	for !isNext() {
		time.Sleep(time.Millisecond)
	}
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.serials = o.serials[1:]
	}
}
