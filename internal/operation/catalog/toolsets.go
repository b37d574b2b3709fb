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
)

// Instructions tells an agent how to begin with each toolset.
var Instructions = map[Toolset]string{
	Diagnostics: "To diagnose, work in this order: ble_scan, ble_inspect, then ble_read, ble_probe or ble_subscribe." +
		" Write only when the user asks, and only bytes that the device's protocol documents.\n",
	Devices: "To read a device, call list_bluetooth_devices, and then read_bluetooth_device.\n",
	Control: "To drive a device, call connect_device, and then the output tools or run_command." +
		" Begin low, give a reason, and call stop_device at once when asked to stop.\n",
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
			if tool.Toolset == t {
				tools = append(tools, OfferedTool{tool, r})
			}
		}
	}
	return tools
}
