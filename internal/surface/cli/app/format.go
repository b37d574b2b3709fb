package app

import "github.com/alecthomas/kong"

// Format is how a command prints its result.
type Format int

// The formats: text for people, --json and --jsonl.
const (
	AsText Format = iota
	AsJSON
	AsJSONLines
)

// FormatOf returns the format that the command line asks for. If it has both flags, --jsonl wins.
func FormatOf(parsed *kong.Context) Format {
	chosen := AsText
	for _, flag := range parsed.Flags() {
		if flag.Name == "jsonl" && parsed.FlagValue(flag) == true {
			return AsJSONLines
		}
		if flag.Name == "json" && parsed.FlagValue(flag) == true {
			chosen = AsJSON
		}
	}
	return chosen
}

// PrintResult prints a result in the command's format. It calls printText only if that is text.
func PrintResult[Result any](a *App, result Result, printText func(Result)) {
	switch a.Format {
	case AsText:
		printText(result)
	case AsJSON:
		a.Out.PrintJSON("", result)
	case AsJSONLines:
		a.Out.PrintJSON("result", result)
	}
}
