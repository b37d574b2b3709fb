package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// flagGroups is a set of groups of global flags. The parser takes a global flag with any command, so that it can
// stand first and have one variable and one config key. These tables say which commands then use it.
type flagGroups int

const (
	// usesBasics is part of every command's set, so that a script can put the same flags before each.
	usesBasics flagGroups = 1 << iota
	usesDatabase
	usesServer
	usesBTHomeKeys
	usesLimits
)

var groupOfFlag = map[string]flagGroups{
	"help":                   usesBasics,
	"version":                usesBasics,
	"radio":                  usesBasics,
	"data-dir":               usesBasics,
	"config":                 usesBasics,
	"database":               usesDatabase,
	"server":                 usesServer,
	"token-file":             usesServer,
	"bthome-key":             usesBTHomeKeys,
	"max-output-percent":     usesLimits,
	"max-duration-seconds":   usesLimits,
	"max-continuous-seconds": usesLimits,
}

var groupsOfCommand = map[string]flagGroups{
	"doctor":    usesDatabase | usesServer,
	"scan":      usesDatabase | usesServer | usesBTHomeKeys,
	"inspect":   usesDatabase | usesServer,
	"probe":     usesDatabase | usesServer,
	"read":      usesDatabase | usesServer,
	"subscribe": usesDatabase | usesServer,
	"observe":   usesDatabase | usesServer,
	"write":     usesDatabase | usesServer,
	"exchange":  usesDatabase | usesServer,
	"pair":      usesDatabase | usesServer,
	"unpair":    usesDatabase | usesServer,

	"set":            usesDatabase | usesLimits,
	"command":        usesDatabase | usesLimits,
	"status":         usesDatabase | usesLimits,
	"stop":           usesDatabase | usesServer,
	"arm":            usesDatabase,
	"profiles list":  usesBasics,
	"profiles show":  usesBasics,
	"profiles check": usesBasics,

	"capture":  usesDatabase | usesServer,
	"validate": usesBasics,
	"diff":     usesBTHomeKeys,
	"replay":   usesDatabase | usesBTHomeKeys | usesLimits, // as far as its operation does
	"run":      usesDatabase | usesServer,
	"to-sim":   usesBasics,

	"mcp":          usesDatabase | usesBTHomeKeys | usesLimits,
	"serve":        usesDatabase | usesBTHomeKeys | usesLimits,
	"gateway":      usesDatabase | usesServer | usesLimits,
	"console":      usesDatabase | usesBTHomeKeys | usesLimits,
	"token create": usesDatabase,
	"token list":   usesDatabase,
	"token find":   usesDatabase,
	"token revoke": usesDatabase,
	"token link":   usesDatabase,
	"grant":        usesDatabase,
	"revoke":       usesDatabase,
	"devices":      usesDatabase,
	"audit":        usesDatabase,

	"setup":      usesBasics,
	"completion": usesBasics,
}

// commandName is how the command is typed, such as "token list".
func commandName(command *kong.Node) string {
	if command.Parent == nil {
		return ""
	}
	return strings.TrimSpace(commandName(command.Parent) + " " + command.Name)
}

// usesFlag reports whether the command, or any of its subcommands, uses the global flag.
func usesFlag(command *kong.Node, flag string) bool {
	if (groupsOfCommand[commandName(command)]|usesBasics)&groupOfFlag[flag] != 0 {
		return true
	}
	return slices.ContainsFunc(command.Children, func(child *kong.Node) bool { return usesFlag(child, flag) })
}

// printHelp leaves out the global flags that the command does not use.
func printHelp(options kong.HelpOptions, parsed *kong.Context) error {
	for _, flag := range parsed.Model.Flags {
		flag.Hidden = !usesFlag(cmp.Or(parsed.Selected(), parsed.Model.Node), flag.Name)
	}
	return kong.DefaultHelpPrinter(options, parsed)
}

// checkFlagsAreUsed refuses a global flag that was typed and would be ignored. It takes one parsed command line,
// or for a replay two: the replay's and its operation's. Variables and config keys are shared, so they never count.
func checkFlagsAreUsed(lines ...*kong.Context) error {
	var names []string
	for _, line := range lines {
		names = append(names, commandName(line.Selected()))
	}
	command := strings.Join(names, " ")
	for _, flag := range typedGlobalFlags(lines...) {
		if slices.ContainsFunc(lines, func(line *kong.Context) bool { return !usesFlag(line.Selected(), flag) }) {
			return ble.Errorf(ble.ConfigError, "%s does not use --%s", command, flag).
				WithHint("%s", unusedFlagHint(lines[0].Model, command, flag))
		}
	}
	return nil
}

func typedGlobalFlags(lines ...*kong.Context) (names []string) {
	for _, line := range lines {
		for _, step := range line.Path {
			if !step.Resolved && slices.Contains(line.Model.Flags, step.Flag) {
				names = append(names, step.Flag.Name)
			}
		}
	}
	return names
}

func unusedFlagHint(model *kong.Application, command, flag string) string {
	switch group := groupOfFlag[flag]; {
	case command == "grant" && flag == "max-output-percent":
		return "Use --max-percent to cap this device."
	case command == "grant" && flag == "max-duration-seconds":
		return "Use --max-duration to limit this device."
	case command == "setup" && group != usesServer:
		return "Put " + flag + " in the config file, which the server reads."
	case group == usesServer:
		return "It acts on this machine. Leave the flag out, or use the server's console or tools."
	case group == usesDatabase:
		return "It needs no database, so leave the flag out."
	}
	var users []string
	for _, other := range model.Children {
		if usesFlag(other, flag) {
			users = append(users, other.Name)
		}
	}
	return "Leave it out. It is for these commands: " + strings.Join(users, ", ") + "."
}
