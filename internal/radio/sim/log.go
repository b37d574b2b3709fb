package sim

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Write is one write as a simulated device received it, and a line of the log.
type Write struct {
	Time           string   `json:"time"`
	Device         string   `json:"device"`
	Characteristic ble.UUID `json:"characteristic"`
	Descriptor     ble.UUID `json:"descriptor,omitzero"`
	Hex            string   `json:"hex"`
	Response       bool     `json:"response"`
}

// logLocked adds the time, the device and the value to a write, and puts it in the log if there is one.
func (d *device) logLocked(w Write, value []byte) error {
	if d.record == nil {
		return nil
	}
	w.Time, w.Device, w.Hex = ble.Timestamp(time.Now()), d.idLocked(), hex.EncodeToString(value)
	return d.record(w)
}

type writeLog struct {
	file *os.File
}

func openLog(simulationPath string, name logPath) (writeLog, error) {
	folder, err := os.OpenRoot(filepath.Dir(simulationPath))
	if err != nil {
		return writeLog{}, logError(err)
	}
	defer folder.Close()
	file, err := folder.OpenFile(string(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return writeLog{}, logError(err)
	}
	return writeLog{file}, nil
}

// append writes each line with one system call, so that several processes can share a log.
func (l writeLog) append(w Write) error {
	if err := json.NewEncoder(l.file).Encode(w); err != nil {
		return logError(err)
	}
	return nil
}

func logError(err error) error {
	return ble.Errorf(ble.ConfigError, "cannot write the simulation's log: %w", err).
		WithHint("Make the folder writable, or remove `log:` from the simulation file.")
}
