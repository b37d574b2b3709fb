package journal

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// When machines share a database, a bridge can reconnect to any of them. So the records of a bridge's devices are
// copied to the database, and whichever machine has the owner's bridges next adopts them. The files are changed
// first, because a stop must not wait for the database. Until the database has a change, the files take precedence.

// Database holds the copies of one owner's records, as one row of text for each device.
type Database interface {
	OwedStops(ctx context.Context) (map[string]string, error)
	SetOwedStop(ctx context.Context, device, row string) error
	// ClearOwedStop removes the device's row only if it is still this one, and has not been replaced.
	ClearOwedStop(ctx context.Context, device, row string) error
	Latch(ctx context.Context) (on bool, generation int64, err error)
}

// copies tracks how the database's copies differ from the files.
type copies struct {
	db Database

	// usingDB keeps Share and Adopt from overlapping. It guards rows, which is what the database was last seen to hold.
	usingDB sync.Mutex
	rows    map[string]string

	mu sync.Mutex
	// lagging counts, for each device, the changes that the database lacks.
	lagging map[string]int
}

// lagMark is the path of a file that exists while the database lacks a change. Without it, a restarted process would
// take a record that was never copied for one that another machine has cleared.
func (j *Journal) lagMark() string { return filepath.Join(j.Dir, "unshared") }

// noteChange must be called before a record changes, so that Adopt cannot undo the change. after must be called when
// it has changed, so that Share copies the new record.
func (j *Journal) noteChange(device string) (after func()) {
	count := func() {
		c := j.copies
		if c == nil {
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(c.lagging) == 0 && j.makeDir() == nil {
			_ = os.WriteFile(j.lagMark(), nil, 0o600) // if this fails, so does the change, which reports why
		}
		c.lagging[ble.CanonicalID(device)]++
	}
	count()
	return count
}

func (c *copies) behind() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.lagging)
}

// isShared is false for a record that no other machine could act on.
func (r *Record) isShared() bool { return r != nil && r.Radio == ViaRelay && r.State != Unacknowledged }

// Share brings the database, if there is one, up to date.
func (j *Journal) Share(ctx context.Context) error {
	c := j.copies
	if c == nil {
		return nil
	}
	c.usingDB.Lock()
	defer c.usingDB.Unlock()
	for device, changes := range c.behind() {
		if err := c.copy(ctx, device, j.find(device)); err != nil {
			return err
		}
		c.mu.Lock()
		if c.lagging[device] == changes {
			delete(c.lagging, device)
		}
		if len(c.lagging) == 0 {
			_ = os.Remove(j.lagMark()) // if the file stays, a restart only copies the records again
		}
		c.mu.Unlock()
	}
	return nil
}

func (c *copies) copy(ctx context.Context, device string, r *Record) error {
	if r != nil && r.Unreadable != nil {
		return r.Unreadable
	}
	if !r.isShared() {
		if c.rows[device] == "" {
			return nil
		}
		err := c.db.ClearOwedStop(ctx, device, c.rows[device])
		if err == nil {
			delete(c.rows, device)
		}
		return err
	}
	row, _ := json.Marshal([]*Record{r}) // it is plain data
	err := c.db.SetOwedStop(ctx, device, string(row))
	if err == nil {
		c.rows[device] = string(row)
	}
	return err
}

// read returns the rows, and the latch's generation. It reads the generation last, so that a raw write which comes
// meanwhile is not taken for one from before a Stop.
func (c *copies) read(ctx context.Context) (rows map[string]string, generation int64, err error) {
	rows, err = c.db.OwedStops(ctx)
	if err == nil && len(rows) > 0 {
		_, generation, err = c.db.Latch(ctx)
	}
	return rows, generation, err
}

// decodeRow reads a row, which is a JSON list of one record. Version 0.1 wrote two: a program's and a raw write's.
// A raw write from before the latest Stop is owed its stop, even if no machine that could send it saw the latch on.
func decodeRow(device, row string, generation int64) *Record {
	var pair [2]*Record
	if err := json.Unmarshal([]byte(row), &pair); err != nil {
		err = ble.Errorf(ble.ConfigError, "the database's record of %s cannot be read: %w", device, err)
		return &Record{Device: device, Guarded: true, Unreadable: err}
	}
	r := merge(pair[0], pair[1])
	if r != nil && r.IsStoppableWrite() && r.Generation != generation {
		r.State = Owed
	}
	return r
}

// SharedRecords lists the records in the database, if there is one.
func (j *Journal) SharedRecords(ctx context.Context) (records []Record, err error) {
	if j.copies == nil {
		return nil, nil
	}
	rows, generation, err := j.copies.read(ctx)
	for device, row := range rows {
		if r := decodeRow(device, row, generation); r != nil {
			records = append(records, *r)
		}
	}
	return records, err
}

// ClearShared removes the database's records of devices that the owner has turned off by hand, whichever machine made
// them. That machine removes its own copy at its next Adopt.
func (j *Journal) ClearShared(ctx context.Context, isOff func(Record) bool) (cleared []Record, err error) {
	if j.copies == nil {
		return nil, nil
	}
	rows, generation, err := j.copies.read(ctx)
	if err != nil {
		return nil, err
	}
	for device, row := range rows {
		if r := decodeRow(device, row, generation); r != nil && isOff(*r) {
			if err := j.copies.db.ClearOwedStop(ctx, device, row); err != nil {
				return cleared, err
			}
			cleared = append(cleared, *r)
		}
	}
	return cleared, nil
}

// resumeSharing is for when the previous process ended before the database had all of its changes. This machine's
// records are about to replace the database's, and one of those may be a newer stop that another machine owes. So
// that such a stop is not lost, each raw write here becomes an owed stop too.
func (j *Journal) resumeSharing(own []Record) error {
	for _, r := range own {
		if r.isShared() && r.IsStoppableWrite() {
			r.State = Owed
			if err := j.save(r); err != nil {
				return err
			}
		}
	}
	// This comes after every save, so that the next Adopt starts again if one fails.
	for _, r := range own {
		if r.isShared() {
			j.noteChange(r.Device)
		}
	}
	return nil
}

// Adopt updates the files with the records that other machines have added to the database, or cleared from it.
func (j *Journal) Adopt(ctx context.Context) error {
	c := j.copies
	if c == nil {
		return nil
	}
	c.usingDB.Lock()
	defer c.usingDB.Unlock()
	own := j.List()
	if len(c.behind()) == 0 && files.MayExist(j.lagMark()) {
		if err := j.resumeSharing(own); err != nil {
			return err
		}
	}
	rows, generation, err := c.read(ctx)
	if err != nil {
		return err
	}
	// If a row has changed while this machine lagged, it is another machine's, and this machine must not clear it.
	seen := maps.Clone(rows)
	for device := range c.behind() {
		seen[device] = c.rows[device]
	}
	c.rows = seen
	hasLocalChanges := func(device string) bool { return c.behind()[ble.CanonicalID(device)] > 0 || j.locked(device) }
	for _, r := range own {
		if r.isShared() && rows[ble.CanonicalID(r.Device)] == "" && !hasLocalChanges(r.Device) {
			r.Unsent = true // the database does not say whether a stop was sent
			err = errors.Join(err, j.noteStopped(r), j.removeRecord(key(r.Device)+recordSuffix))
		}
	}
	for device, row := range rows {
		switch theirs, ours := decodeRow(device, row, generation), j.find(device); {
		case theirs == nil || hasLocalChanges(device):
		case theirs.Unreadable != nil:
			err = errors.Join(err, theirs.Unreadable)
		case ours == nil || ours.Token != theirs.Token || ours.State != theirs.State:
			err = errors.Join(err, j.save(*theirs))
		}
	}
	return err
}
