id: sensorpush
name: SensorPush sensors
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/sensorpush-ble at dbb3716
  - https://github.com/custom-components/ble_monitor at 5690220 (sensorpush.py)
models: [SensorPush HT1, SensorPush HT.w, SensorPush HTP.xw, SensorPush TC.x]

match:
  - service: ef090000-11d6-42ba-93b8-9dd7ec090ab0
  - service: ef090000-11d6-42ba-93b8-9dd7ec090aa9

# The company id is data. After a byte for the model, the newer models send one number. Each value is a digit of it, in
# a base that is the count of that value's steps.
readings:
  - name: sensorpush_htw
    advertised: {any_company: true, prefix: "04", length: 5}
    fields:
      - {name: digits, at: 1, type: u32le, hidden: true}
      - {name: temperature, value: digits % 66001, scale: 0.0025, offset: -40, decimals: 2, unit: °C}
      - {name: humidity, value: floor(digits % (66001 * 40001) / 66001), scale: 0.0025, decimals: 2, unit: "%"}
  - name: sensorpush_htpxw
    advertised: {any_company: true, prefix: "00", length: 7}
    fields:
      - {name: high, at: 5, type: u16le, hidden: true}
      - {name: digits, at: 1, type: u32le, value: high * 0x100000000 + raw, hidden: true}
      - {name: temperature, value: digits % 72001, scale: 0.0025, offset: -40, decimals: 2, unit: °C}
      - {name: humidity, value: floor(digits % (72001 * 40001) / 72001), scale: 0.0025, decimals: 2, unit: "%"}
      - {name: pressure, value: floor(digits / (72001 * 40001)), scale: 0.01, offset: 300, max: 1250, unit: hPa}
  - name: sensorpush_tcx
    advertised: {any_company: true, prefix: "08", length: 5}
    fields: {name: temperature, at: 1, type: u32le, value: raw % 32001, scale: 0.0625, offset: -200, decimals: 2, unit: °C}
  - name: sensorpush_ht1
    advertised: {any_company: true, prefix: 00 00 00 04, mask: 00 00 00 7C, length: 4}
    fields:
      - {name: temperature, type: u32le, mask: 0x03fff000, value: 175.72 * raw / 16384 - 46.85, decimals: 2, unit: °C}
      - {name: humidity, type: u16le, mask: 0x0fff, value: "min(max(125 * raw / 4096 - 6, 0), 100)", decimals: 2, unit: "%"}

tests:
  - device: {service_uuids: ef090000-11d6-42ba-93b8-9dd7ec090ab0, manufacturer_data: {0xe904: 187d39}}
    advertises: temperature 27.69 °C, humidity 36.53 %
  - device: {service_uuids: ef090000-11d6-42ba-93b8-9dd7ec090ab0, manufacturer_data: {0x8900: e456bea6b4}}
    advertises: temperature 22.66 °C, humidity 46.07 %, pressure 989.65 hPa
  - device: {service_uuids: ef090000-11d6-42ba-93b8-9dd7ec090ab0, manufacturer_data: {0xe808: 0d0000}}
    advertises: 22.5 °C
  - device: {service_uuids: ef090000-11d6-42ba-93b8-9dd7ec090aa9, manufacturer_data: {0x4834: "6205"}}
    advertises: temperature 13.94 °C, humidity 58.09 %
