package mcpserver

import "github.com/gattkeeper/gattkeeper/internal/hub"

func diffTool() tool {
	return define("ble_diff", "Compare two captures", observesHub, (*hub.Hub).Diff,
		hub.DiffRequest{RSSITolerance: hub.DefaultRSSITolerance, MaxChanges: hub.DefaultMaxChanges},
		"List what changed between two captures of a device: advertisement, GATT table, values, errors and notifications, decoded where the"+
			" format is known. Each characteristic's notifications are aligned, so one lost value is one change. summary counts every change;"+
			" if page.has_more, notification changes were left out first, and streams counts them for each characteristic."+
			" Captures of different devices are a config_error unless allowed."+fileErrors)
}
