package sim

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim/board"
)

const (
	defaultMTU = 247
	// A characteristic has a declaration and a value.
	handlesPerCharacteristic = 2
)

// device is one simulated peripheral. Its mutex also guards its connections, and is held while listeners run, which
// keeps values in order.
type device struct {
	spec   *DeviceSpec
	record func(Write) error
	// folder is where the file that keeps the board's memory is. If it is empty, none is kept.
	folder string

	mu         sync.Mutex
	paired     bool
	services   []ServiceSpec
	written    map[*CharacteristicSpec][]byte
	replied    map[*ReplySpec]int
	conns      map[*conn]bool
	totals     Activity
	writeCount writeNumber
	// board is nil unless the device takes updates. backAt is when it can be reached again after its latest reset.
	board       *board.Board
	backAt      time.Time
	savedMemory []byte

	writtenDescriptors map[*DescriptorSpec][]byte
}

func newDevice(spec *DeviceSpec, record func(Write) error) *device {
	d := &device{
		spec: spec, record: record, paired: spec.Pairing.Paired, services: spec.Services,
		written: map[*CharacteristicSpec][]byte{}, replied: map[*ReplySpec]int{}, conns: map[*conn]bool{},
		writtenDescriptors: map[*DescriptorSpec][]byte{},
	}
	if spec.Firmware != nil {
		d.board = board.New(spec.Firmware)
	}
	return d
}

// valueLocked is what a read of a characteristic returns.
func (d *device) valueLocked(spec *CharacteristicSpec) []byte {
	if value, isWritten := d.written[spec]; isWritten {
		return value
	}
	if d.board != nil && spec.UUID == firmwareRevision && len(spec.bytes()) == 0 {
		return []byte(d.board.Version())
	}
	return spec.bytes()
}

// restartsFor is how much longer the device cannot be reached, if that is above zero.
func (d *device) restartsFor() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return time.Until(d.backAt)
}

func (d *device) currentID() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.idLocked()
}

func (d *device) idLocked() string {
	if d.paired && d.spec.Pairing.Identity != "" {
		return d.spec.Pairing.Identity
	}
	return d.spec.ID
}

func (d *device) mtu() int {
	if d.spec.MTU == nil {
		return defaultMTU
	}
	return int(*d.spec.MTU)
}

// notify sends a value in as many notifications as the MTU needs, as firmware must.
func (d *device) notify(l ble.Listener, value []byte) {
	longest := ble.MaxValueLength
	if d.mtu() != 0 {
		longest = ble.WriteLimit(ble.WithoutResponse, d.mtu()) // a notification has a header of the same size
	}
	for len(value) > longest {
		l.Notify(time.Now(), value[:longest:longest])
		value = value[longest:]
	}
	l.Notify(time.Now(), value)
}

func (d *device) isPaired() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.paired
}

func (d *device) activity() Activity {
	d.mu.Lock()
	defer d.mu.Unlock()
	activity := d.totals
	activity.Connections = len(d.conns)
	for c := range d.conns {
		activity.Subscriptions += len(c.subscriptions)
	}
	return activity
}

func (d *device) connect() (ble.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.keepsMemory() && len(d.conns) == 0 {
		if err := d.loadMemoryLocked(); err != nil {
			return nil, err
		}
	}
	c := &conn{
		device:        d,
		subscriptions: map[*CharacteristicSpec]subscription{},
		backends:      map[backendAddress]net.Conn{},
	}
	c.life, c.kill = context.WithCancelCause(context.Background())
	c.buildTableLocked()
	d.conns[c] = true
	d.totals.Connects++
	if after := d.spec.DisconnectAfter; after > 0 {
		c.laterLocked(after, func() { c.endLocked("the link was lost") })
	}
	return c, nil
}

func (d *device) disconnectLocked(why string) {
	for c := range d.conns {
		c.endLocked(why)
	}
}

// latency is how long a request to spec takes.
func (d *device) latency(spec *CharacteristicSpec) time.Duration {
	if spec.Latency != nil {
		return *spec.Latency
	}
	return d.spec.Latency
}

// refusalLocked returns the error with which the device refuses a request, or nil. code is the ATT error that the
// simulation file gives for this kind of request, or 0.
func (d *device) refusalLocked(spec *CharacteristicSpec, code attCode) error {
	switch {
	case spec.RequiresPairing && !d.paired:
		return ble.NeedsPairing()
	case code != 0:
		return ble.ATTError(byte(code))
	}
	return nil
}
