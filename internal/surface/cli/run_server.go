package cli

import (
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
)

// workflowServer implements workflow.Server, for --server.
type workflowServer struct{ app *app.App }

func (s workflowServer) RunCommand(caller hub.Caller, req control.CommandRequest) (*control.CommandResult, error) {
	return app.Call(s.app, s.app.Radio, caller, control.RunCommand, req)
}

func (s workflowServer) UpdateFirmware(caller hub.Caller, req firmware.UpdateRequest) (*firmware.Result, error) {
	return app.Call(s.app, s.app.Radio, withoutJob(caller), firmware.Update, req)
}
