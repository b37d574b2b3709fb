package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

// salvageStop carries out the owner's Stop although the command line, a variable or the config file has a mistake.
// It stops everything, even if the line names one device.
//
// It does nothing, and returns false, if the command was not meant to be `stop`. The caller reports the mistake.
func salvageStop(a *app.App, model *kong.Application, args []string) (stopped bool) {
	line := config.ParseLeniently(args)
	if !meansStop(model, line) {
		return false
	}
	a.Globals = &line.Globals
	stopAndNameDataDir(a, line.JSON)
	// A process of version 0.1 may still be running in the directory that it took data-dir to mean.
	if dir := line.OldDataDir; dir != "" {
		old := &app.App{Ctx: a.Ctx, Globals: &config.Globals{DataDir: dir}, Out: a.Out, Open: a.Open}
		stopAndNameDataDir(old, line.JSON)
		old.Finish(nil)
	}
	return true
}

func stopAndNameDataDir(a *app.App, inJSON bool) {
	if inJSON {
		a.Format = app.AsJSON
	}
	if err := new(stopCommand).Run(a); err != nil {
		a.Fail(err)
	}
	a.Format = app.AsText
	// The mistake may have been in the setting of the data directory, so the user is told which one was used.
	fmt.Fprintf(os.Stderr, "note: this stop covers the data directory %s\n", ble.CleanText(a.DataPath()))
}

// meansStop reports whether the command is `stop`, which it is if only flags and their values come before that word.
func meansStop(model *kong.Application, line *config.LenientLine) bool {
	if line.Help {
		return false
	}
	afterFlag := false
	for _, word := range line.LeftOver {
		isFlag := strings.HasPrefix(word, "-")
		isCommand := slices.ContainsFunc(model.Children, func(command *kong.Node) bool { return command.Name == word })
		if isCommand || !isFlag && !afterFlag {
			return word == "stop"
		}
		afterFlag = isFlag && !strings.Contains(word, "=")
	}
	return false
}
