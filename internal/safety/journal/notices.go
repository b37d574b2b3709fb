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

// Processes tell each other of stops, and of changes to grants, by appending to a file. The file's length then
// serves as a position in the order of those events. It needs no clock, and takes one system call to read.

// EveryDevice stands for the device in a stop of all devices.
const EveryDevice = ""

func (j *Journal) stopsPath() string  { return filepath.Join(j.Dir, "stops.log") }
func (j *Journal) grantsPath() string { return filepath.Join(j.Dir, "grants.count") }

// LogStop tells other processes that a device is being stopped.
func (j *Journal) LogStop(device string) error {
	return files.Append(j.stopsPath(), fmt.Sprintln(key(device), j.writer, time.Now().UnixNano()))
}

// StopsLogged returns the current position in the log of stops.
func (j *Journal) StopsLogged() (int64, error) { return files.Length(j.stopsPath()) }

// PositionAt returns the position that the log had at an earlier time, given the position that it has now. It relies
// on this machine's clock, so it is used only for a request that was held up before it got its ticket.
func (j *Journal) PositionAt(earlier, now time.Time, position int64) int64 {
	const furthestBack = 64 << 10
	tail, _ := j.readStops(max(position-furthestBack, 0), position) // StoppedSince reports a log that cannot be read
	for _, line := range slices.Backward(slices.Collect(bytes.Lines(tail))) {
		var device, writer string
		var at int64
		_, err := fmt.Sscan(string(line), &device, &writer, &at)
		if err != nil || at < earlier.UnixNano() || at > now.UnixNano() {
			break
		}
		position -= int64(len(line))
	}
	return position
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

// StoppedSince reports whether another process has logged a stop of the device after the given position.
func (j *Journal) StoppedSince(position int64, device string) (bool, error) {
	end, err := j.StopsLogged()
	if err != nil || end == position {
		return false, err
	}
	if end < position {
		return false, files.Error(j.stopsPath(), errors.New("it has been replaced"))
	}
	added, err := j.readStops(position, end)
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

// GrantChanges returns a number that changes whenever grants do.
func (j *Journal) GrantChanges() (int64, error) { return files.Length(j.grantsPath()) }
