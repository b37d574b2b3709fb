package guarded

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// Writer is a device that the caller has been allowed to send raw bytes to.
type Writer struct{ device *Device }

// OpenToWrite checks that the caller has the level write and that Stop is off, and then connects. confirmation is nil
// for a kind of request that carries none.
func (d *Device) OpenToWrite(ctx context.Context, confirmation *access.Confirmation) (*Writer, error) {
	var err error
	if confirmation != nil {
		err = d.requireConfirmedWrite(ctx, *confirmation)
	} else {
		err = d.guard().RequireWrite(ctx)
	}
	if err != nil {
		return nil, err
	}
	d.mayRead = true
	if err := d.checkLatch(ctx); err != nil {
		return nil, err
	}
	if err := d.Connect(ctx); err != nil {
		return nil, err
	}
	return &Writer{d}, nil
}

func (d *Device) requireConfirmedWrite(ctx context.Context, confirmation access.Confirmation) error {
	d.asker.Entry.Reason = confirmation.Reason
	return d.guard().RequireConfirmedWrite(ctx, confirmation)
}

// checkLatch refuses a call while Stop is on, or if Stop has been pressed and lifted again since the call arrived.
func (d *Device) checkLatch(ctx context.Context) error {
	return d.parts.Outputs.CheckLatch(ctx, d.asker.Ticket)
}

// Write is a raw write that has passed every check that can be made before it is sent.
type Write struct {
	// OnSending may be set before Send. See link.Write.
	OnSending func()

	device *Device
	raw    access.RawWrite
	// descriptor is nil for a write to the characteristic itself.
	descriptor *ble.Descriptor
	value      []byte
	kind       ble.WriteKind
}

// Prepare checks a write against the locks, and against any output that is running. It does not send it, so that an
// operation can subscribe for a reply first.
func (w *Writer) Prepare(
	ctx context.Context, to *ble.Characteristic, value []byte, kind ble.WriteKind,
) (*Write, error) {
	table, err := w.device.Discover(ctx)
	if err != nil {
		return nil, err
	}
	raw := access.RawWrite{Table: table, To: to}
	if err := w.device.checkRawWrite(ctx, raw); err != nil {
		return nil, err
	}
	if err := w.device.askModelForStop(ctx, table); err != nil {
		return nil, err
	}
	return &Write{device: w.device, raw: raw, value: value, kind: kind}, nil
}

// PrepareDescriptor is Prepare for a descriptor, which has the locks of its characteristic.
func (w *Writer) PrepareDescriptor(ctx context.Context, to *ble.Descriptor, value []byte) (*Write, error) {
	table, err := w.device.Discover(ctx)
	if err = cmp.Or(err, ble.CheckDescriptorWrite(to, len(value))); err != nil {
		return nil, err
	}
	char := table.OwnerOf(to)
	if char == nil {
		return nil, ble.TableChanged()
	}
	write, err := w.Prepare(ctx, char, value, ble.WithResponse)
	if err != nil {
		return nil, err
	}
	write.descriptor = to
	return write, nil
}

// askModelForStop asks a device that may move for its model, if its profile has a query. The stop that follows a raw
// write depends on the model.
func (d *Device) askModelForStop(ctx context.Context, table *ble.Table) error {
	profiles, err := d.parts.Explainer.Profiles.Current()
	if err != nil || d.parts.OnRemoteRadio || profiles.LockedBy(d.found.Device, table) == nil {
		return err
	}
	err = d.identifyModel(ctx)
	if errors.Is(err, errNotDriven) {
		return nil
	}
	return err
}

func (d *Device) checkRawWrite(ctx context.Context, raw access.RawWrite) error {
	if err := cmp.Or(d.checkLatch(ctx), d.supervisor().CheckFree()); err != nil {
		return err
	}
	return d.guard().CheckLocks(ctx, raw)
}

// Send logs the write and sends it, once. The grant and the locks are checked again when its turn on the link comes.
func (w *Write) Send(ctx context.Context) error {
	d := w.device
	permit, err := w.admit(ctx)
	if err != nil {
		return err
	}
	d.asker.Announce("Writing")
	err = d.do(ctx, "write", func(ctx context.Context) error {
		return d.link.Write(ctx, link.Write{
			To: w.raw.To, Descriptor: w.descriptor, Value: w.value, Kind: w.kind,
			Permit: permit, OnSending: w.OnSending,
		})
	})
	d.asker.Entry.Written = d.asker.Entry.Written || err == nil
	return err
}

// admit logs the write, has the journal record it if it must, and returns the check to make just before it is sent.
func (w *Write) admit(ctx context.Context) (link.Permit, error) {
	d := w.device
	// The check may run after this call has given up, on the link's goroutine, so it has its own copy of the device.
	snapshot := *d
	stillAllowed := func(ctx context.Context) error {
		if err := snapshot.guard().Require(ctx, access.Write); err != nil {
			return err
		}
		return snapshot.checkRawWrite(ctx, w.raw)
	}
	if err := d.asker.Entry.Begin(ctx); err != nil {
		return nil, err
	}
	record, err := d.recordOfRawWrite(ctx, w.raw.Table)
	if err != nil {
		return nil, err
	}
	return step(ctx, d, "write", func(ctx context.Context) (link.Permit, error) {
		return d.admit(ctx, output.Request{Record: record}, stillAllowed)
	})
}

// recordOfRawWrite returns the journal record for a raw write, or nil if the device cannot move or heat. Nobody can
// tell what a raw write starts on such a device, so the record lets the owner's Stop find it. The record has stop
// frames if a profile provides them.
func (d *Device) recordOfRawWrite(ctx context.Context, table *ble.Table) (*output.Record, error) {
	mayMove, err := d.guard().MayMove(ctx, table)
	if err != nil || !mayMove || d.parts.OnRemoteRadio {
		return nil, err
	}
	err = d.identify(ctx)
	if err != nil && !errors.Is(err, errNotDriven) {
		return nil, err
	}
	record := d.newRecord(output.RawWrite)
	// A profile that has only harmless outputs has no frames that would stop a motor or a heater.
	if err == nil && d.identified.Profile.Guarded() && d.identified.HasStop() && !d.identified.MustBeAsked {
		record = d.recordWithStop(output.RawWrite, d.identified.Stop())
	}
	d.link.RegisterStop(record.ColdStop())
	return record, d.checkStopFindsUs()
}

// recordWithStop is newRecord for a device that its profile can stop. stop is the frames for the current link.
func (d *Device) recordWithStop(outputs string, stop []program.Frame) *output.Record {
	record := d.newRecord(outputs)
	record.Stop, record.Handshake = d.identified.ColdStop(stop), d.handshake()
	return record
}

// newRecord makes the record that the journal keeps, so that any process can stop the device.
func (d *Device) newRecord(outputs string) *output.Record {
	radio := d.parts.RadioSetting
	if d.link.Remote() {
		radio = output.ViaRelay
	}
	return &output.Record{
		Device:     d.ID(),
		Name:       ble.StorableText(d.found.Device.Name),
		Radio:      radio,
		Deadline:   time.Now(),
		Credential: d.asker.Credential,
		Outputs:    outputs,
		Actor:      d.asker.Entry.Actor,
		Reason:     ble.StorableText(d.asker.Entry.Reason),
	}
}

// admit asks the device's supervisor to allow a write or command that is sent once. The link calls the returned permit
// just before each frame. The permit asks stillAllowed first and the supervisor last, so that nothing slow comes
// between the last check for a stop and the frame.
func (d *Device) admit(ctx context.Context, req output.Request, stillAllowed link.Permit) (link.Permit, error) {
	req.Ticket = d.asker.Ticket
	req.Link = d.link
	if req.Record != nil && req.Record.Handshake != nil && !d.identified.NeedsStartUp() {
		req.StopOnLink = d.identified.Stop()
	}
	admitted, err := d.supervisor().Admit(ctx, req)
	return func(ctx context.Context) error {
		if err := stillAllowed(ctx); err != nil {
			return err
		}
		return admitted(ctx)
	}, err
}

// checkStopFindsUs refuses to move a device of this machine that `gattkeeper stop` in another terminal might miss.
func (d *Device) checkStopFindsUs() error {
	if why := d.parts.Unlisted; why != nil && !d.link.Remote() {
		return ble.Errorf(ble.ConfigError,
			"nothing that moves or heats is started, since `gattkeeper stop` could not find this process: %w", why).
			WithHint("Make ~/.local/state/gattkeeper writable for it, and start it again.")
	}
	return nil
}
