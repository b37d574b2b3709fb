id: govee-h5075
name: Govee H5075 and similar thermometers
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
  - https://github.com/custom-components/ble_monitor at 5690220 (govee.py)
models: [Govee H5051, Govee H5052, Govee H5071, Govee H5072, Govee H5074, Govee H5075, Govee H5129, Govee H5179]

match:
  - data: &packed {company: 0xec88, prefix: "00", length: 6}
  # Some firmware runs an iBeacon packet on, straight after the values.
  - data: &packed_with_beacon {company: 0xec88, prefix: "00", length: 31}
  - data: &short {company: 0xec88, prefix: "00", length: 7}
  - data: &long {company: 0xec88, prefix: "00", length: 9}
  - data: &wifi {company: 0x8801, prefix: EC 00 01, length: 9}

readings:
  - name: govee_h5075
    advertised: [*packed, *packed_with_beacon]
    fields:
      - {name: fault, at: 4, mask: 0x80, hidden: true}
      - {name: negative, at: 1, mask: 0x80, hidden: true}
      # The last three decimal digits are the humidity, and the rest are the temperature.
      - {name: digits, at: 1, type: u24be, mask: 0x7fffff, available: fault == 0, hidden: true}
      - {name: temperature, value: "floor(digits / 1000) * (negative == 1 ? -1 : 1)", scale: 0.1, min: -40, max: 100, unit: °C}
      - {name: humidity, available: temperature <= 100, value: digits % 1000, scale: 0.1, unit: "%"}
      - {name: battery, at: 4, mask: 0x7f, max: 100, unit: "%"}
  - name: govee_h5074
    advertised: [*short, *long]
    fields:
      - {name: temperature, at: 1, type: s16le, scale: 0.01, unit: °C}
      - {name: humidity, at: 3, type: u16le, scale: 0.01, max: 100, unit: "%"}
      - {name: battery, at: 5, max: 100, unit: "%"}
  - name: govee_h5179
    advertised: *wifi
    fields:
      - {name: temperature, at: 4, type: s16le, scale: 0.01, unit: °C}
      - {name: humidity, at: 6, type: u16le, scale: 0.01, max: 100, unit: "%"}
      - {name: battery, at: 8, max: 100, unit: "%"}

tests:
  - device: {name: GVH5075_CB9B, manufacturer_data: {0xec88: 0003215d6400}}
    advertises: temperature 20.5 °C, humidity 14.9 %, battery 100 %
  - device: {name: GVH5075_CB9B, manufacturer_data: {0xec88: 0081c2896400}}
    advertises: temperature -11.5 °C, humidity 33.7 %, battery 100 %
  - device: {manufacturer_data: {0xec88: 000341c264004c000215494e54454c4c495f524f434b535f48575075f2ff0c}}
    advertises: temperature 21.3 °C, humidity 44.2 %, battery 100 %
  - device: {name: GVH5075_2762, manufacturer_data: {0xec88: 00bc00043e27}}
    advertises: temperature below range, humidity not available, battery 62 %
  - device: {manufacturer_data: {0xec88: 0088078c116402}}
    advertises: temperature 19.28 °C, humidity 44.92 %, battery 100 %
  - device: {manufacturer_data: {0xec88: 00ba0af90f63020101}}
    advertises: temperature 27.46 °C, humidity 40.89 %, battery 99 %
  - device: {manufacturer_data: {0x8801: ec000101a00aa2175b}}
    advertises: temperature 27.2 °C, humidity 60.5 %, battery 91 %
