package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Processes tell each other of stops, and of changes to grants, by adding to a file. Its length is then a place in
// their order that needs no clock, and that costs one system call to read.

// EveryDevice is the device of a stop that has no name.
const EveryDevice = ""

func (j *Journal) stopsPath() string  { return filepath.Join(j.Dir, "stops.log") }
func (j *Journal) grantsPath() string { return filepath.Join(j.Dir, "grants.count") }

// LogStop tells other processes that a device is being stopped.
func (j *Journal) LogStop(device string) error {
	return files.Append(j.stopsPath(), fmt.Sprintln(key(device), j.writer, time.Now().UnixNano()))
}

// StopsLogged is the place in the log that has been reached.
func (j *Journal) StopsLogged() (int64, error) { return files.Length(j.stopsPath()) }

// PlaceAt goes back from a place that the log had reached now, to the one that it had reached earlier. Only a request
// that was held back needs that, and so this machine's clock.
func (j *Journal) PlaceAt(earlier, now time.Time, place int64) int64 {
	const furthestBack = 64 << 10
	tail, _ := j.readStops(max(place-furthestBack, 0), place) // StoppedSince reports a log that cannot be read
	for _, line := range slices.Backward(slices.Collect(bytes.Lines(tail))) {
		var device, writer string
		var at int64
		if _, err := fmt.Sscan(string(line), &device, &writer, &at); err != nil || at < earlier.UnixNano() || at > now.UnixNano() {
			break
		}
		place -= int64(len(line))
	}
	return place
}

func (j *Journal) readStops(from, to int64) ([]byte, error) {
	file, err := os.Open(j.stopsPath())
	if err != nil {
		return nil, files.Error(j.stopsPath(), err)
	}
	defer file.Close()
	lines, err := io.ReadAll(io.NewSectionReader(file, from, to-from))
	return lines, files.Error(j.stopsPath(), err)
}

// StoppedSince reports whether another process has logged a stop of the device after that place.
func (j *Journal) StoppedSince(place int64, device string) (bool, error) {
	end, err := j.StopsLogged()
	if err != nil || end == place {
		return false, err
	} else if end < place {
		return false, files.Error(j.stopsPath(), errors.New("it has been replaced"))
	}
	added, err := j.readStops(place, end)
	for line := range bytes.Lines(added) {
		names := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		if (names(key(device)) || names(key(EveryDevice))) && !names(j.writer) {
			return true, nil
		}
	}
	return false, err
}

// NoteGrantsChanged tells every process, this one included, that grants have changed.
func (j *Journal) NoteGrantsChanged() error { return files.Append(j.grantsPath(), ".") }

// GrantChanges is a number that changes when grants do.
func (j *Journal) GrantChanges() (int64, error) { return files.Length(j.grantsPath()) }
