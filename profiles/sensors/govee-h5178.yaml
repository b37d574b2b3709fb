id: govee-h5178
name: Govee H5178 indoor and outdoor thermometer
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
  - https://github.com/custom-components/ble_monitor at 5690220 (govee.py)
models: Govee H5178
notes: The base sends its own values and those of its outdoor sensor in turn.

match: {name: [B5178*, H5178*, GVH5178*]}

readings:
  - name: govee_h5178
    advertised: {company: 0x0001, prefix: 01 01, length: 9}
    when: outdoor in [0, 1]
    fields:
      - {name: outdoor, at: 2, hidden: true}
      - {name: fault, at: 6, mask: 0x80, hidden: true}
      - {name: negative, at: 3, mask: 0x80, hidden: true}
      - {name: digits, at: 3, type: u24be, mask: 0x7fffff, available: fault == 0, hidden: true}
      - {name: degrees, value: "floor(digits / 1000) * (negative == 1 ? -1 : 1)", scale: 0.1, hidden: true}
      - {name: temperature, when: outdoor == 0, value: degrees, min: -40, max: 100, unit: °C}
      - {name: humidity, when: outdoor == 0, available: temperature <= 100, value: digits % 1000, scale: 0.1, unit: "%"}
      - {name: battery, when: outdoor == 0, at: 6, mask: 0x7f, max: 100, unit: "%"}
      - {name: temperature_outdoor, when: outdoor == 1, value: degrees, min: -40, max: 100, unit: °C}
      - name: humidity_outdoor
        when: outdoor == 1
        available: temperature_outdoor <= 100
        value: digits % 1000
        scale: 0.1
        unit: "%"
      - {name: battery_outdoor, when: outdoor == 1, at: 6, mask: 0x7f, max: 100, unit: "%"}

tests:
  - device: {name: B5178C545, manufacturer_data: {0x0001: 01010003a00f640000}}
    advertises: temperature 23.7 °C, humidity 58.3 %, battery 100 %
  - device: {name: B5178C545, manufacturer_data: {0x0001: 01010102fc87640002}}
    advertises: temperature_outdoor 19.5 °C, humidity_outdoor 71.9 %, battery_outdoor 100 %
  - device: {name: B51782BC8, manufacturer_data: {0x0001: 0101010003e7e40001}}
    advertises: temperature_outdoor not available, humidity_outdoor not available, battery_outdoor 100 %
  # The first packet, changed to an impossible temperature. The humidity is part of the same number.
  - device: {name: B5178C545, manufacturer_data: {0x0001: 0101007fffff640000}}
    advertises: temperature above range, humidity not available, battery 100 %
