package app

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/record"
)

// startRecording begins the file of --record, if that is set. A bad file fails the command before it reaches a device,
// unless the command is a stop, which waits for no file.
func (a *App) startRecording() error {
	if a.Record == "" || a.recorder != nil {
		return nil
	}
	start := record.Start
	if a.HoldsRecording {
		start = record.Hold
	}
	a.recorder = start(a.Record, func(message string) { a.Out.PrintWarning("%s", message) })
	if a.IsStop {
		return nil
	}
	return a.recorder.Ready(a.Ctx)
}

// Recorder returns the recorder of --record. It is nil, which is safe to use, if there is none.
func (a *App) Recorder() *record.Recorder { return a.recorder }

// finishRecording must come after the hub has closed, which sends the last stops.
func (a *App) finishRecording(failed bool) {
	a.recorder.Close(failed)
	if a.IsStop && a.Record != "" {
		a.Out.PrintWarning("--record has only the frames that this command sent itself, " +
			"and none that a server or another process sent for it")
	}
}

// cannotRecordOnServer is the error for --record with an operation that the server carries out.
func cannotRecordOnServer() error {
	return ble.Errorf(ble.ConfigError, "the server carries this out itself, so --record would miss its frames").
		WithHint("Give --record to the serve or gateway command that has the radio, and leave it out here.")
}
