package journal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/gattkeeper/gattkeeper/internal/files"
)

// Processes tell each other of stops, and of changes to grants, by adding to a file. Its length is then a place in
// their order that needs no clock, and that costs one system call to read.

// EveryDevice is the device of a stop that has no name.
const EveryDevice = ""

func (j *Journal) stopsPath() string  { return filepath.Join(j.Dir, "stops.log") }
func (j *Journal) grantsPath() string { return filepath.Join(j.Dir, "grants.count") }

// LogStop tells other processes that a device is being stopped.
func (j *Journal) LogStop(device string) error {
	return files.Append(j.stopsPath(), key(device)+" "+j.writer+"\n")
}

// StopsLogged is the place in the log that has been reached.
func (j *Journal) StopsLogged() (int64, error) { return files.Length(j.stopsPath()) }

// StoppedSince reports whether another process has logged a stop of the device after that place.
func (j *Journal) StoppedSince(place int64, device string) (bool, error) {
	end, err := j.StopsLogged()
	if err != nil || end == place {
		return false, err
	} else if end < place {
		return false, files.Error(j.stopsPath(), errors.New("it has been replaced"))
	}
	file, err := os.Open(j.stopsPath())
	if err != nil {
		return false, files.Error(j.stopsPath(), err)
	}
	defer file.Close()
	added, err := io.ReadAll(io.NewSectionReader(file, place, end-place))
	for line := range bytes.Lines(added) {
		names := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		if (names(key(device)) || names(key(EveryDevice))) && !names(j.writer) {
			return true, nil
		}
	}
	return false, files.Error(j.stopsPath(), err)
}

// NoteGrantsChanged tells every process, this one included, that grants have changed.
func (j *Journal) NoteGrantsChanged() error { return files.Append(j.grantsPath(), ".") }

// GrantChanges is a number that changes when grants do.
func (j *Journal) GrantChanges() (int64, error) { return files.Length(j.grantsPath()) }
