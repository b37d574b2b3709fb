package cli

import "github.com/alecthomas/kong"

// format is how a command prints its result.
type format int

const (
	asText format = iota
	asJSON
	asJSONLines
)

// jsonFlag is for a command that has one result.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print the result, or the error, as one line of JSON."`
}

// streamFlags is for a command that has events before its result.
type streamFlags struct {
	jsonFlag
	JSONL bool `name:"jsonl" help:"Print a line of JSON for each event as it arrives, then the result."`
}

// formatOf returns the format that the command line asks for. If it has both flags, --jsonl wins.
func formatOf(parsed *kong.Context) format {
	chosen := asText
	for _, flag := range parsed.Flags() {
		if flag.Name == "jsonl" && parsed.FlagValue(flag) == true {
			return asJSONLines
		}
		if flag.Name == "json" && parsed.FlagValue(flag) == true {
			chosen = asJSON
		}
	}
	return chosen
}

// printResult prints a result in the command's format. It calls printText only if that is text.
func printResult[Result any](a *app, result Result, printText func(Result)) {
	switch a.format {
	case asText:
		printText(result)
	case asJSON:
		a.out.PrintJSON("", result)
	case asJSONLines:
		a.out.PrintJSON("result", result)
	}
}
