package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// Toolset is a group of tools that --tools turns on.
type Toolset string

// The toolsets.
const (
	Diagnostics Toolset = "diagnostics"
	Devices     Toolset = "devices"
	Control     Toolset = "control"
	Analysis    Toolset = "analysis"
	Firmware    Toolset = "firmware"
	// EveryToolset marks a tool that each of them has.
	EveryToolset Toolset = "*"
)

// Instructions tells an agent how to begin with each toolset.
var Instructions = map[Toolset]string{
	Diagnostics: "To diagnose, work in this order: ble_scan, ble_inspect, then ble_read, ble_probe or ble_subscribe." +
		" Write only when the user asks, and only bytes that the device's protocol documents." +
		" Files are in the evidence directory. A list that is cut short has a page that says how to get the rest.\n",
	Devices: "list_bluetooth_devices names the owner's devices, and read_bluetooth_device gives a raw value.\n",
	Control: "To drive a device, call connect_device, and then the output tools or run_command." +
		" A level above the owner's cap (20% unless set) is refused, not lowered, and no signal lifts a limit." +
		" Begin low, give a reason, wait in check_signals or watch_device while it runs," +
		" and call stop_device at once when asked to stop." +
		" On \"stop unconfirmed\", tell the person at once to turn the device off by hand.\n",
	Analysis: "To make a profile from a Bluetooth log in the evidence directory, call ble_log_show, ble_log_analyze and" +
		" ble_profile_draft. Fill in the draft from the log and from what the user says, never by guessing bytes," +
		" by calling ble_profile_draft with edits. Then call ble_profile_check against the log." +
		" No tool installs it: only the owner runs `gattkeeper profiles install FILE`.\n",
	Firmware: "Update firmware only when asked, with ble_firmware_update.\n",
}

// Toolsets lists them all, by name.
func Toolsets() []Toolset { return slices.Sorted(maps.Keys(Instructions)) }

// ParseToolset reads a toolset's name in any letter case.
func ParseToolset(name string) (Toolset, error) {
	toolset := Toolset(strings.ToLower(strings.TrimSpace(name)))
	if Instructions[toolset] == "" {
		known := lists.Map(Toolsets(), func(t Toolset) string { return string(t) })
		return "", ble.Errorf(ble.ConfigError, "%s is not a toolset", ble.Quote(name)).
			WithHint("%s", spelling.Hint(name, known))
	}
	return toolset, nil
}

// OfferedTool is a tool, with the row that it belongs to.
type OfferedTool struct {
	Tool
	*Row
}

// Tools lists a toolset's tools, in the order of the table.
func (t Toolset) Tools() (tools []OfferedTool) {
	for _, r := range Table {
		for _, tool := range r.Tools {
			if tool.Toolset == t || tool.Toolset == EveryToolset {
				tools = append(tools, OfferedTool{tool, r})
			}
		}
	}
	return tools
}
