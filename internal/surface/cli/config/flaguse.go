package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// The parser accepts every global flag with every command. That lets such a flag stand before the command, and have
// one variable and one config key. This file then hides and refuses the flags that a command does not use, going by
// each flag's flagset tag and each command's uses tag.

// FlagSet returns the set that a global flag belongs to. It is "" for the flags that every command takes, so that a
// script can put the same ones before each command.
func FlagSet(flag *kong.Flag) string { return flag.Tag.Get("flagset") }

// UsedSets returns the sets of global flags that a top-level command and its subcommands use.
func UsedSets(command *kong.Node) []string {
	return strings.FieldsFunc(command.Tag.Get("uses"), func(r rune) bool { return r == ',' })
}

// usesFlag reports whether a command uses a global flag. The root of the grammar uses them all.
func usesFlag(command *kong.Node, flag *kong.Flag) bool {
	if FlagSet(flag) == "" || command.Parent == nil {
		return true
	}
	return slices.Contains(UsedSets(TopLevel(command)), FlagSet(flag))
}

// TopLevel returns the top-level command that a command belongs to, such as `token` for `token list`.
func TopLevel(command *kong.Node) *kong.Node {
	for command.Parent.Parent != nil {
		command = command.Parent
	}
	return command
}

// UsersOf names the top-level commands that use a global flag.
func UsersOf(model *kong.Application, flag *kong.Flag) (names []string) {
	for _, command := range model.Children {
		if usesFlag(command, flag) {
			names = append(names, command.Name)
		}
	}
	return names
}

// commandName returns the command as it is typed, such as "token list".
func commandName(command *kong.Node) string {
	if command.Parent == nil {
		return ""
	}
	return strings.TrimSpace(commandName(command.Parent) + " " + command.Name)
}

// PrintHelp prints kong's help, without the global flags that the command does not use.
func PrintHelp(options kong.HelpOptions, parsed *kong.Context) error {
	for _, flag := range parsed.Model.Flags {
		flag.Hidden = !usesFlag(cmp.Or(parsed.Selected(), parsed.Model.Node), flag)
	}
	return kong.DefaultHelpPrinter(options, parsed)
}

// CheckFlagsAreUsed refuses a global flag that was typed but would be ignored. Variables and config keys are never
// refused, since all commands share them.
//
// It takes one parsed command line. For a replay it takes two, the replay's and its operation's, and both commands
// must use the flag.
func CheckFlagsAreUsed(lines ...*kong.Context) error {
	var names []string
	for _, line := range lines {
		names = append(names, commandName(line.Selected()))
	}
	command := strings.Join(names, " ")
	for _, flag := range typedGlobalFlags(lines...) {
		if slices.ContainsFunc(lines, func(line *kong.Context) bool { return !usesFlag(line.Selected(), flag) }) {
			return ble.Errorf(ble.ConfigError, "%s does not use --%s", command, flag.Name).
				WithHint("%s", unusedFlagHint(lines[0].Model, command, flag))
		}
	}
	return nil
}

// typedGlobalFlags lists the global flags that are on the command line itself.
func typedGlobalFlags(lines ...*kong.Context) (flags []*kong.Flag) {
	for _, line := range lines {
		for _, step := range line.Path {
			if !step.Resolved && slices.Contains(line.Model.Flags, step.Flag) {
				flags = append(flags, step.Flag)
			}
		}
	}
	return flags
}

func unusedFlagHint(model *kong.Application, command string, flag *kong.Flag) string {
	switch set := FlagSet(flag); {
	case command == "grant" && flag.Name == "max-output-percent":
		return "Use --max-percent to cap this device."
	case command == "grant" && flag.Name == "max-duration-seconds":
		return "Use --max-duration to limit this device."
	case command == "setup" && set != "server":
		return "Put " + flag.Name + " in the config file, which the server reads."
	case set == "server":
		return "It acts on this machine. Leave the flag out, or use the server's console or tools."
	case set == "database":
		return "It needs no database, so leave the flag out."
	}
	return "Leave it out. It is for these commands: " + strings.Join(UsersOf(model, flag), ", ") + "."
}
