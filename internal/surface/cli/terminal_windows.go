package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes reports whether a terminal now acts on them. The classic console must be asked to.
func enableEscapes(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
