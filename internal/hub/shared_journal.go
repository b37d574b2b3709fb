package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/files"
	"github.com/gattkeeper/gattkeeper/internal/journal"
)

// Where machines share a database, a bridge can come back to any of them. So the entries
// of its devices are copied there, and whichever machine has the tenant next adopts them.

// journals is the outputs', and then the raw writes'.
func (h *Hub) journals() [2]journal.Journal { return [2]journal.Journal{h.journal, h.rawWrites()} }

// unsharedMark is a file that is there while the database lags, so that a restart takes no entry for one settled elsewhere.
func (h *Hub) unsharedMark() string { return filepath.Join(h.journal.Dir, "unshared") }

// changeJournal runs change, and has the database follow in the background, since a stop must not wait for it.
func (h *Hub) changeJournal(device string, change func()) {
	if !h.store.Shared() {
		change()
		return
	}
	count := func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.unshared == nil {
			h.unshared = map[string]int{}
		}
		if len(h.unshared) == 0 && files.MakePrivateDir(h.journal.Dir) == nil {
			_ = os.WriteFile(h.unsharedMark(), nil, 0o600) // the change fails too, and says why
		}
		h.unshared[ble.CanonicalID(device)]++
	}
	// The first count keeps an adoption from undoing the change, and the second has it copied again.
	count()
	change()
	count()
	h.keepSharing()
}

// record waits, for a device's first entry, until that would survive this machine. A later one has an output to attend to.
func (h *Hub) record(j journal.Journal, e journal.Entry, first bool) (err error) {
	h.changeJournal(e.Device, func() { err = j.Record(e) })
	if err != nil || !first || !h.store.Shared() {
		return err
	}
	return h.shareJournal()
}

func (h *Hub) shareJournal() error {
	h.journalMu.Lock()
	defer h.journalMu.Unlock()
	h.mu.Lock()
	unshared := maps.Clone(h.unshared)
	h.mu.Unlock()
	for device, changes := range unshared {
		var entries [2]*journal.Entry
		var encoded []byte
		for i, j := range h.journals() {
			if e, found := j.Find(device); found && e.Radio == viaRelay {
				entries[i] = &e
				encoded, _ = json.Marshal(entries) // it is plain data
			}
		}
		if err := h.copyLocked(device, string(encoded)); err != nil {
			return err
		}
		h.mu.Lock()
		if h.unshared[device] == changes {
			if delete(h.unshared, device); len(h.unshared) == 0 {
				_ = os.Remove(h.unsharedMark()) // if it stays, a restart only copies again
			}
		}
		h.mu.Unlock()
	}
	return nil
}

// copyLocked takes "" for a device that is owed nothing.
func (h *Hub) copyLocked(device, entries string) (err error) {
	if entries == "" {
		if err = h.store.SettleOwedStops(context.Background(), h.tenant, device, h.copies[device]); err == nil {
			delete(h.copies, device)
		}
	} else if err = h.store.SetOwedStops(context.Background(), h.tenant, device, entries); err == nil {
		if h.copies == nil {
			h.copies = map[string]string{}
		}
		h.copies[device] = entries
	}
	return err
}

// AdoptOwedStops brings the journal in line with what other machines have recorded and settled.
func (h *Hub) AdoptOwedStops(ctx context.Context) error {
	if !h.store.Shared() {
		return nil
	} else if !h.enter() {
		return context.Canceled
	}
	defer h.busy.Done()
	h.journalMu.Lock()
	defer h.journalMu.Unlock()
	h.mu.Lock()
	diedUnshared := len(h.unshared) == 0 && exists(h.unsharedMark())
	h.mu.Unlock()
	var own [2][]journal.Entry
	for i, j := range h.journals() {
		own[i], _ = j.Entries() // the owner's Stop reports one that cannot be read
		for _, e := range own[i] {
			if diedUnshared {
				h.changeJournal(e.Device, func() {})
			}
		}
	}
	rows, err := h.store.OwedStops(ctx, h.tenant)
	if err != nil {
		return err
	}
	h.copies = rows
	for i, j := range h.journals() {
		for _, e := range own[i] {
			if shared, unreadable := decodeCopy(rows[ble.CanonicalID(e.Device)]); unreadable == nil && shared[i] == nil && e.Radio == viaRelay && !h.isInHand(e.Device) {
				j.Settle(e)
			}
		}
		for device, row := range rows {
			shared, unreadable := decodeCopy(row)
			if err = errors.Join(err, unreadable); shared[i] != nil && !j.Has(device) && !h.isInHand(device) {
				err = errors.Join(err, j.Record(*shared[i]))
			}
		}
	}
	return err
}

func decodeCopy(row string) (entries [2]*journal.Entry, err error) {
	err = json.Unmarshal([]byte(cmp.Or(row, "[]")), &entries)
	return entries, err
}

// isInHand reports whether this machine knows better than the database.
func (h *Hub) isInHand(device string) bool {
	h.mu.Lock()
	unshared := h.unshared[ble.CanonicalID(device)] > 0
	h.mu.Unlock()
	return unshared || h.journal.Locked(device)
}

// watchOthersStop is for a command line, which reaches the servers only through the latch. It takes what was owed before that.
func (h *Hub) watchOthersStop(ctx context.Context, before map[string]string) (reports []StopReport) {
	const patience, poll = 4 * time.Second, 50 * time.Millisecond
	owed, err := h.store.OwedStops(ctx, h.tenant)
	for until := time.Now().Add(patience); err == nil && len(owed) > 0 && time.Now().Before(until); time.Sleep(poll) {
		maps.Copy(before, owed)
		owed, err = h.store.OwedStops(ctx, h.tenant)
	}
	for _, device := range slices.Sorted(maps.Keys(before)) {
		problem := err
		if owed[device] != "" {
			problem = ble.Disconnected("no server has stopped it; try `gattkeeper stop --server`")
		}
		reports = append(reports, newStopReport(device, stoppedByOwner, problem))
	}
	return reports
}
