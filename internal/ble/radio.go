// Package ble has the types that radios, the hub and the surfaces share: UUIDs, advertisements, GATT tables, errors,
// and the Radio and Conn interfaces that every radio implements.
package ble

import (
	"context"
	"time"
)

// Radio finds devices and connects to them. It is safe for concurrent use. Every error that it returns is an *Error or
// the error of a context.
type Radio interface {
	// Name is the backend's name, such as "bluez".
	Name() string

	// Scan calls found, never concurrently, with a device's merged advertisement
	// when it is first heard and whenever that changes. Connected devices are
	// reported too, since most stop advertising. Scan returns nil when ctx ends,
	// or sooner if the radio knows that it has nothing more to report.
	Scan(ctx context.Context, found func(Advertisement)) error

	// Connect returns a connection, with services resolved, to a device that Scan
	// has reported. A failed or cancelled Connect leaves no attempt pending.
	Connect(ctx context.Context, id string) (Conn, error)

	// Close releases the radio. Close its connections first.
	Close() error
}

// Conn is one connection to a device. It never reconnects.
//
// Apart from Close, the methods that take a context must not run at the same time. A GATT request cannot be cancelled,
// so it may still be under way after its context has ended.
//
// No method starts pairing. Using an attribute that needs pairing fails with PermissionDenied, and may end the
// connection. The exceptions are macOS and browsers, which by themselves ask their user to pair.
type Conn interface {
	// ID is the device's current id. Pairing can change it.
	ID() string

	// Discover returns the current table, which callers must not modify. It is
	// cheap, and returns the same pointer until the device changes its table.
	Discover(ctx context.Context) (*Table, error)

	// MTU is the current ATT MTU, or 0 if the radio cannot tell.
	MTU(ctx context.Context) int

	// Read returns the whole value, however long.
	Read(ctx context.Context, c *Characteristic) ([]byte, error)
	ReadDescriptor(ctx context.Context, d *Descriptor) ([]byte, error)

	// Write sends value with exactly the given kind of write. It never shortens or splits the value.
	Write(ctx context.Context, c *Characteristic, value []byte, kind WriteKind) error
	// WriteDescriptor writes with response. It refuses what CheckDescriptorWrite does.
	WriteDescriptor(ctx context.Context, d *Descriptor, value []byte) error

	// Subscribe turns on notifications or indications. A characteristic has one
	// listener, which may be called before Subscribe returns.
	Subscribe(ctx context.Context, c *Characteristic, l Listener) error
	Unsubscribe(ctx context.Context, c *Characteristic) error

	// Done is closed when the connection has ended, and Err then says why.
	Done() <-chan struct{}
	Err() error

	// Close ends the connection. A link that another program opened stays up.
	Close(ctx context.Context) error
}

// Sharer is a Conn whose link other programs can use too.
type Sharer interface {
	// LeaveUp makes Close leave the link up, even if this Conn opened it.
	LeaveUp()
}

// Remote is a Conn that goes through a network, so it can fail while the device keeps running. Subscribe may be called
// again for the same characteristic, which makes the Conn ask its Sampler again.
type Remote interface {
	Remote()
}

// Sampler is a Listener that may need only the latest value, which lets a radio skip earlier ones.
type Sampler interface {
	WantsLatestOnly() bool
}

// LossCounter is a Listener that is told how many values were lost on the way, before it gets the next value.
type LossCounter interface {
	Dropped(count int)
}

// Listener receives one characteristic's values, in order. Its methods run on
// the radio's own goroutine: they must not block or call the Conn.
type Listener interface {
	// Notify may keep value, and must not modify it.
	Notify(at time.Time, value []byte)
	// Lost says that the characteristic or the connection is gone.
	Lost(err error)
}

// WriteKind says whether the device acknowledges a write.
type WriteKind bool

// The two kinds of write.
const (
	WithResponse    WriteKind = true
	WithoutResponse WriteKind = false
)

// Inspector is a Radio that can describe its adapter.
type Inspector interface {
	// Adapter describes the adapter in use, or says what keeps it from working.
	Adapter(ctx context.Context) (Adapter, error)
}

// Adapter is a local Bluetooth controller.
type Adapter struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}
