package mcpserver

import "github.com/gattkeeper/gattkeeper/internal/hub"

const valueErrors = " Errors: device_unavailable means no connected device (ask the owner to connect it); guard_denied means that the owner has not" +
	" allowed it (pass the hint on); protocol_error that the device lacks the characteristic (see details.available) or refused."

func devices() []tool {
	return []tool{
		define("list_bluetooth_devices", "List the owner's devices", observesHub, (*hub.Hub).ListDevices, hub.ListDevicesRequest{},
			"List the Bluetooth LE devices that the owner has registered: whether each is connected, its services, and your access level"+
				" (none, read, control or write). A device that you have used also lists its characteristics. An empty list is not an error."),

		define("read_bluetooth_device", "Read a value", observesDevice, (*hub.Hub).ReadValue, hub.ValueRequest{},
			"Read one characteristic: its hex, its decoded value with units where the format is known, and best_effort_text, which means nothing"+
				" unless the bytes are text. For one that only notifies, such as heart rate, it gives the last value and its age_ms."+valueErrors),

		define("write_bluetooth_device", "Write a value", changesDevice, (*hub.Hub).WriteValue, hub.WriteValueRequest{},
			"Write raw bytes to one characteristic, once. The owner must have enabled writes for the device. Write only what the user asks for, and"+
				" only bytes that the device's protocol documents. If the message begins \"outcome unknown\", do not just write again."+valueErrors),
	}
}
