package stops

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

const otherMachinesUnknown = "The database cannot say what another instance may have left running."

// sharedDatabase is otherMachines for PostgreSQL. A server adopts the other machines' records into its own journal,
// since their bridges may come to it next. A command line has no bridges, so it only looks at those records.
type sharedDatabase struct {
	*Keeper

	// unshared counts the calls to keepSharing whose changes may not be in the database yet. sharer is the goroutine
	// that writes them.
	unshared atomic.Int64
	sharer   sync.WaitGroup
	// watchingLatch says that watchLatchForRawWrites is running.
	watchingLatch atomic.Bool
}

func (s *sharedDatabase) journalChanged() {
	s.keepSharing()
	s.watchLatchForRawWrites()
}

// bridgesChanged recovers even for a bridge with no devices, since that still makes this machine responsible for the
// tenant's owed stops.
func (s *sharedDatabase) bridgesChanged() { s.RecoverThroughBridges() }

func (s *sharedDatabase) wait() { s.sharer.Wait() }

func (s *sharedDatabase) keepSharing() {
	const pause = 500 * time.Millisecond
	if s.unshared.Add(1) > 1 {
		return // the sharer is already running, and will go round again
	}
	s.sharer.Go(func() {
		ctx := context.Background()
		var warning sync.Once
		for {
			asked := s.unshared.Load()
			err := errors.Join(s.outputs.Latch().Share(ctx), s.outputs.Journal().Share(ctx))
			if err == nil && s.unshared.CompareAndSwap(asked, 0) {
				return
			}
			if err == nil {
				continue
			}
			warning.Do(func() {
				slog.Warn("the database has yet to learn of a Stop, or of a stop that is owed; trying again",
					"error", err)
			})
			if !s.config.Life.Pause(pause) {
				return
			}
		}
	})
}

// tenantFile is the file, in a journal's folder, that holds the tenant's name. The folder's own name may be a hash.
const tenantFile = "tenant"

func (s *sharedDatabase) shareLatch(ctx context.Context) error {
	if path := filepath.Join(s.outputs.Dir, tenantFile); !files.MayExist(path) {
		// Without this file, a restart shares the latch only when the tenant next calls.
		_ = files.Anywhere().Write(path, []byte(s.config.Tenant))
	}
	err := s.outputs.Latch().Share(ctx)
	if err != nil {
		s.keepSharing()
	}
	return err
}

// TenantsWithUnsharedLatch lists the tenants whose Stop is on in this data directory, and never reached the database.
func (k *Keeper) TenantsWithUnsharedLatch() (tenants []string) {
	parent := filepath.Dir(k.outputs.Dir)
	folders, _ := os.ReadDir(parent) // there may be none yet
	for _, folder := range folders {
		dir := filepath.Join(parent, folder.Name())
		tenant, err := os.ReadFile(filepath.Join(dir, tenantFile))
		if latch, _ := output.Open(output.Config{Dir: dir}).Latch().Local(); latch.On && err == nil {
			tenants = append(tenants, string(tenant))
		}
	}
	return tenants
}

// shareStop writes the latch to the database. A server needs no more, since it learns through Redis what the other
// instances did. A command line reaches them only through the latch, so it waits for their records to be cleared, and
// reports on those.
func (s *sharedDatabase) shareStop(ctx context.Context) (reports []output.Report, inDatabase bool, err error) {
	const patience, poll = 4 * time.Second, 50 * time.Millisecond
	if s.isServer() {
		err := s.shareLatch(ctx)
		return nil, err == nil, err
	}
	journal := s.outputs.Journal()
	seen, _ := journal.SharedRecords(ctx) // if this fails, so does sharing the latch
	if err := s.shareLatch(ctx); err != nil {
		return nil, false, err
	}
	left, readErr := journal.SharedRecords(ctx)
	until := time.Now().Add(patience)
	for readErr == nil && len(left) > 0 && time.Now().Before(until) {
		seen = append(seen, left...)
		left, readErr = journal.SharedRecords(ctx)
		time.Sleep(poll)
	}
	for _, device := range devicesOf(append(seen, left...)) {
		cause := output.Cause{Reason: output.OwnerStop}
		report := output.Report{Device: device, At: time.Now(), Cause: cause, Problem: readErr}
		if slices.Contains(devicesOf(left), device) {
			report.Problem = ble.Disconnected("no server has stopped it; try `gattkeeper stop --server`")
		}
		reports = append(reports, report)
	}
	return reports, true, nil
}

// devicesOf lists each device once, in order.
func devicesOf(records []output.Record) []string {
	devices := lists.Map(records, func(r output.Record) string { return r.Device })
	slices.Sort(devices)
	return slices.Compact(devices)
}

func (s *sharedDatabase) adopt(ctx context.Context) error {
	err := s.outputs.Journal().Adopt(ctx)
	s.outputs.Refresh(ctx)
	s.journalChanged()
	return err
}

// adoptForReport adopts only on a server with no bridge. A server that has one adopted when the bridge attached.
func (s *sharedDatabase) adoptForReport(ctx context.Context) (notes []string) {
	if !s.isServer() || s.config.Radios.Bridges.Attached() > 0 {
		return nil
	}
	if err := s.AdoptOwedStops(ctx); err != nil {
		return []string{otherMachinesUnknown}
	}
	return nil
}

func (s *sharedDatabase) runningElsewhere(
	ctx context.Context, here []output.Status,
) (statuses []output.Status, notes []string) {
	if s.isServer() {
		return nil, nil
	}
	records, err := s.outputs.Journal().SharedRecords(ctx)
	if err != nil {
		notes = []string{otherMachinesUnknown}
	}
	for _, record := range records {
		if !slices.ContainsFunc(here, func(own output.Status) bool { return own.Device == record.Device }) {
			statuses = append(statuses, statusOnOtherMachine(record))
		}
	}
	return statuses, notes
}

// statusOnOtherMachine works out a record's phase from its deadline, since the file locks of another machine cannot be
// seen from here.
func statusOnOtherMachine(record output.Record) output.Status {
	status := output.Status{Record: record, Phase: output.Owed}
	if record.IsUntimed() {
		status.Phase = output.Untimed
	} else if time.Now().Before(record.Deadline) {
		status.Phase = output.Elsewhere
	}
	return status
}

func (s *sharedDatabase) confirmOff(ctx context.Context, isMeant func(output.Status) bool, log func(string)) error {
	if s.isServer() {
		return nil
	}
	// A record that was just cleared here must leave the database first, or it would be cleared and logged twice.
	if err := s.outputs.Journal().Share(ctx); err != nil {
		return err
	}
	cleared, err := s.outputs.Journal().ClearShared(ctx, func(record output.Record) bool {
		status := statusOnOtherMachine(record)
		return status.Phase != output.Elsewhere && isMeant(status)
	})
	for _, record := range cleared {
		log(record.Device)
	}
	return err
}

// watchLatchForRawWrites watches the database's latch for as long as a device of this server may be on from a raw
// write. A Stop may come through the database alone, and a raw write, unlike a running program, does not check for one.
func (s *sharedDatabase) watchLatchForRawWrites() {
	life := s.config.Life
	if s.watchingLatch.Swap(true) || !life.Enter() {
		return
	}
	isOurs := func(r output.Record) bool { return r.IsStoppableWrite() && s.radioOf(r) != nil }
	anyIsOurs := func() bool {
		return slices.ContainsFunc(s.outputs.Status(), func(status output.Status) bool { return isOurs(status.Record) })
	}
	go func() {
		defer life.Leave()
		ticket := s.outputs.Ticket(output.NextTick())
		for anyIsOurs() {
			// Like a program, a raw write is also ended if the latch cannot be read.
			if err := s.outputs.CheckLatch(life.Context(), ticket); err != nil && !life.Ended() {
				order := output.Order{Reason: output.OwnerStop, Tick: output.NextTick()}
				if errors.Is(err, store.ErrUnavailable) {
					order.Reason = output.LimitsUnreadable
				}
				s.outputs.Stop(life.Context(), order, output.Scope{Match: isOurs})
				ticket = s.outputs.Ticket(output.NextTick())
			}
			if !life.Pause(session.AccessCheckEvery) {
				return
			}
		}
		s.watchingLatch.Store(false)
		if anyIsOurs() {
			s.watchLatchForRawWrites() // a raw write came just now, and found this watcher still running
		}
	}()
}
