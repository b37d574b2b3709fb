id: govee-h5055
name: Govee H5055 meat thermometer
confidence: medium
sources:
  - https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
  - https://github.com/custom-components/ble_monitor at 5690220 (govee.py)
models: Govee H5055
notes:
  - It sends two of its six probes at a time.
  - The sources disagree on whether a probe counts when its bit is clear. Here it does not.

match: [{service: "5550"}, {data: {company: 0xea1c, length: 20}}]

readings:
  - name: govee_h5055
    advertised: {any_company: true, length: 22}
    fields:
      - {name: pair, at: 5, mask: 0xc0, hidden: true}
      - {name: plugged, at: 5, mask: 0x3f, hidden: true}
      - &first {name: temperature_probe_1, when: pair == 0, available: "bitand(plugged, 1) != 0", at: 7, type: s16le, not_available: -1, unit: °C}
      - {<<: *first, name: temperature_probe_2, when: pair == 0, available: "bitand(plugged, 2) != 0", at: 14}
      - {<<: *first, name: temperature_probe_3, when: pair == 1, available: "bitand(plugged, 4) != 0"}
      - {<<: *first, name: temperature_probe_4, when: pair == 1, available: "bitand(plugged, 8) != 0", at: 14}
      - {<<: *first, name: temperature_probe_5, when: pair == 2, available: "bitand(plugged, 16) != 0"}
      - {<<: *first, name: temperature_probe_6, when: pair == 2, available: "bitand(plugged, 32) != 0", at: 14}
      - {name: battery, at: 4, mask: 0x7f, max: 100, unit: "%"}

tests:
  - device: {service_uuids: "5550", manufacturer_data: {0xaf2f: 55006401201a00ffffffff201900ffffffff0000}}
    advertises: temperature_probe_1 26 °C, temperature_probe_2 not available, battery 100 %
  - device: {service_uuids: "5550", manufacturer_data: {0xaf2f: 5500644c201a00ffffffff2019001400b1000000}}
    advertises: temperature_probe_3 26 °C, temperature_probe_4 25 °C, battery 100 %
