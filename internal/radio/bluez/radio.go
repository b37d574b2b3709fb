// Package bluez is the Linux radio. It talks to bluetoothd over D-Bus.
package bluez

import (
	"context"
	"io/fs"
	"os"
	"sync"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Options says which adapter to use, and where to find the system.
type Options struct {
	// Adapter is a name such as hci1, or an address. If it is empty, the first powered adapter is used.
	Adapter string
	// BusAddress is empty for the system bus.
	BusAddress string
	// Sysfs is nil for /sys.
	Sysfs fs.FS
}

// Radio is one of bluetoothd's adapters. It connects to the bus on first use, and again after bluetoothd restarts, so a
// long-running process keeps working through a restart of either.
type Radio struct {
	options Options

	mu     sync.Mutex
	daemon *daemon
}

var (
	_ ble.Pairer    = (*Radio)(nil)
	_ ble.Inspector = (*Radio)(nil)
)

// New returns a Radio. It does not connect to the bus yet.
func New(options Options) *Radio {
	if options.Sysfs == nil {
		options.Sysfs = os.DirFS("/sys")
	}
	return &Radio{options: options}
}

// Name implements ble.Radio.
func (r *Radio) Name() string { return "bluez" }

// Close implements ble.Radio.
func (r *Radio) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.daemon != nil {
		r.daemon.close()
	}
	return nil
}

// view is a working adapter, with a snapshot of bluetoothd's objects.
type view struct {
	*daemon
	adapter dbus.ObjectPath
	objects objects
}

func (r *Radio) view(ctx context.Context) (view, error) {
	d, err := r.currentDaemon(ctx)
	if err != nil {
		return view{}, err
	}
	all, err := d.objects(ctx)
	if err != nil {
		return view{}, err
	}
	adapter, err := r.chooseAdapter(all)
	return view{d, adapter, all}, err
}

func (r *Radio) currentDaemon(ctx context.Context) (*daemon, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.daemon == nil || !r.daemon.bus.Connected() {
		d, err := dial(ctx, r.options)
		if err != nil {
			return nil, err
		}
		r.daemon = d
	}
	return r.daemon, nil
}

// device finds a device by its Address property. The object path is no guide, because it keeps the address under which
// the device was first seen, and pairing can change the address.
func (v view) device(id string) (dbus.ObjectPath, properties, error) {
	for path, device := range v.objects.below(v.adapter, deviceInterface) {
		if get[string](device, "Address") == ble.CanonicalID(id) {
			return path, device, nil
		}
	}
	return "", nil, ble.Errorf(ble.DeviceUnavailable, "the adapter has not seen %s", ble.Quote(id)).Retry()
}
