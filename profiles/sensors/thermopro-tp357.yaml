id: thermopro-tp357
name: ThermoPro TP357 and similar thermometers
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/thermopro-ble at 205358c
  - https://github.com/custom-components/ble_monitor at 5690220 (thermopro.py)
models: [ThermoPro TP357, ThermoPro TP357S, ThermoPro TP358, ThermoPro TP359, ThermoPro TP393]
notes: The battery has three states. One source calls the middle one low, and the other half full.

match: {name: [TP35*, TP39*]}

readings:
  - name: thermopro
    # The second byte of the company id is half of the temperature.
    advertised: [{any_company: true, prefix: C2, length: 6}, {any_company: true, prefix: C2, length: 7}]
    fields:
      - {name: percent, at: 3, not_available: 0xff, hidden: true}
      - {name: temperature, at: 1, type: s16le, available: percent >= 0, scale: 0.1, unit: °C}
      - {name: humidity, value: percent, max: 100, unit: "%"}
      - {name: battery_low, at: 4, mask: 0x03, not_available: 3, value: raw == 0, boolean: true}

tests:
  - device: {name: TP357 (2A01), manufacturer_data: {0x17c2: 0127022c}}
    advertises: temperature 27.9 °C, humidity 39 %, battery_low false
  - device: {name: TP357S (2142), manufacturer_data: {0xeec2: 0029220b01}}
    advertises: temperature 23.8 °C, humidity 41 %, battery_low false
  - device: {name: TP357 (2142), manufacturer_data: {0x0001: 022c}}
    advertises: nothing
