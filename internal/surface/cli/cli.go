// Package cli is the command line: its grammar, and a Run method for each command. A Run method turns flags into a
// request, calls the hub, and names the printer for the result.
//
// To add a command, write its struct with Help and Run methods, give it a field in commands (grammar.go), and write
// its printer in package render.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/render"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

const exitUsage = 2

// Main runs one command, and returns the exit code.
func Main(args []string, open app.Opener) int {
	var (
		grammar    commands
		configFile config.File
		replay     replayResolver
	)
	parser := newParser(&grammar, kong.Resolvers(&configFile, &replay))
	completeIfAsked(parser)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	config.UnsetEmptyVariables(parser.Model)
	parsed, usageErr := parser.Parse(args)
	lines := []*kong.Context{parsed}
	if usageErr == nil && parsed.Selected().Name == "replay" {
		parsed, usageErr = replay.parseOperation(parser, &grammar)
		lines = append(lines, parsed)
	}
	var unusedFlag error
	if usageErr == nil {
		unusedFlag = config.CheckFlagsAreUsed(lines...)
	}
	if failed, ok := errors.AsType[*kong.ParseError](usageErr); ok {
		parsed = failed.Context
	}

	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	stopCatching := app.CatchSignals(interrupt)
	defer stopCatching()
	a := &app.App{
		Ctx:         ctx,
		Globals:     &grammar.Globals,
		Out:         render.Printer{Screen: screen.New(interrupt)},
		Open:        open,
		ReplaySpeed: replay.speed,
	}

	// No mistake may hold up a stop, so it is sent before any mistake is reported.
	configErr := configFile.Err()
	stopped := false
	if usageErr != nil || configErr != nil {
		stopped = salvageStop(a, parser.Model, args)
	}
	if usageErr != nil && configErr == nil {
		a.Finish(nil)
		return reportUsage(usageErr)
	}
	if unusedFlag != nil {
		if parsed.Command() != "stop" {
			a.Out.PrintError(unusedFlag)
			return exitUsage
		}
		// A stop goes ahead as asked, and its exit code says only whether it worked.
		defer a.Out.PrintWarning("%s", ble.AsError(unusedFlag).Message)
	}
	if configErr != nil {
		// After a stop, standard output already has its result, so the error goes to standard error as text.
		if parsed != nil && !stopped {
			a.Format = app.FormatOf(parsed)
		}
		return a.Finish(configErr)
	}
	return a.Finish(a.Run(parsed))
}

func reportUsage(err error) int {
	command := "gattkeeper"
	if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context.Selected() != nil {
		command = failed.Context.Selected().FullPath()
	}
	fmt.Fprintf(
		os.Stderr,
		"error: %s\n hint: Run `%s --help`.\n",
		ble.CleanText(withSafeSuggestion(err.Error())),
		command,
	)
	return exitUsage
}

// kongsSuggestion matches the end of kong's message for an unknown flag or command: the word, and its suggestions.
var kongsSuggestion = regexp.MustCompile(`(\S+), did you mean (?:one of )?"(.*)"\?$`)

// withSafeSuggestion drops each of kong's suggestions that may mean something else, such as unpair for repair. It keeps
// one for a slip of the fingers, or for a word that is the beginning of only one name.
func withSafeSuggestion(message string) string {
	parts := kongsSuggestion.FindStringSubmatch(message)
	if parts == nil {
		return message
	}
	word, choices := parts[1], strings.Split(parts[2], `", "`)
	message = strings.TrimSuffix(message, parts[0]) + word
	nearest, isNear := spelling.Nearest(word, choices)
	begun := slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, word) })
	if !isNear && len(begun) == 1 {
		nearest, isNear = begun[0], true
	}
	if isNear {
		message += fmt.Sprintf(", did you mean %q?", nearest)
	}
	return message
}
