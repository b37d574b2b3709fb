package screen

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks the terminal to act on escape sequences, and reports whether it will. The classic Windows
// console ignores them until it is asked.
func enableEscapes(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	if err := windows.GetConsoleMode(console, &mode); err != nil {
		return false
	}
	return windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
