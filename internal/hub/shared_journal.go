package hub

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
)

// Where machines share a database, a bridge can come back to any of them. So the entries
// of its devices are copied there, and whichever machine has the tenant next adopts them.

// journals is the outputs', and then the raw writes'.
func (h *Hub) journals() [2]journal.Journal { return [2]journal.Journal{h.journal, h.rawWrites()} }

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
		if err := h.store.SetOwedStops(context.Background(), h.tenant, device, string(encoded)); err != nil {
			return err
		}
		h.mu.Lock()
		if h.unshared[device] == changes {
			delete(h.unshared, device)
		}
		h.mu.Unlock()
	}
	return nil
}

func (h *Hub) sharedEntries(ctx context.Context) (map[string][2]*journal.Entry, error) {
	rows, err := h.store.OwedStops(ctx, h.tenant)
	shared := map[string][2]*journal.Entry{}
	for device, encoded := range rows {
		var entries [2]*journal.Entry
		err = errors.Join(err, json.Unmarshal([]byte(encoded), &entries))
		shared[device] = entries
	}
	return shared, err
}

// AdoptOwedStops brings the journal in line with what other machines have recorded and settled.
func (h *Hub) AdoptOwedStops(ctx context.Context) error {
	if !h.store.Shared() {
		return nil
	}
	h.journalMu.Lock()
	defer h.journalMu.Unlock()
	var own [2][]journal.Entry
	for i, j := range h.journals() {
		own[i], _ = j.Entries() // the owner's Stop reports one that cannot be read
	}
	shared, err := h.sharedEntries(ctx)
	if err != nil {
		return err
	}
	isOurs := func(device string) bool {
		h.mu.Lock()
		unshared := h.unshared[ble.CanonicalID(device)] > 0
		h.mu.Unlock()
		return unshared || h.journal.Locked(device)
	}
	for i, j := range h.journals() {
		for _, e := range own[i] {
			if e.Radio == viaRelay && shared[ble.CanonicalID(e.Device)][i] == nil && !isOurs(e.Device) {
				j.Settle(e)
			}
		}
		for device, entries := range shared {
			if entries[i] != nil && !j.Has(device) && !isOurs(device) {
				err = errors.Join(err, j.Record(*entries[i]))
			}
		}
	}
	return err
}

// watchOthersStop is for a command line, which reaches the servers only through the latch. They are owed before.
func (h *Hub) watchOthersStop(ctx context.Context, before map[string][2]*journal.Entry) (reports []StopReport, err error) {
	const patience, poll = 4 * time.Second, 50 * time.Millisecond
	owed, err := h.sharedEntries(ctx)
	for until := time.Now().Add(patience); err == nil && len(owed) > 0 && time.Now().Before(until); time.Sleep(poll) {
		maps.Copy(before, owed)
		owed, err = h.sharedEntries(ctx)
	}
	for _, device := range slices.Sorted(maps.Keys(before)) {
		var problem error
		if _, stillOwed := owed[device]; stillOwed || err != nil {
			problem = ble.Disconnected("no server has stopped it; try `gattkeeper stop --server`")
		}
		reports = append(reports, newStopReport(device, stoppedByOwner, problem))
	}
	return reports, err
}
