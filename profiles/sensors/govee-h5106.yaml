id: govee-h5106
name: Govee H5106 air quality monitor
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
  - https://github.com/custom-components/ble_monitor at 5690220 (govee.py)
models: Govee H5106

match: {name: GVH5106*}

readings:
  - name: govee_h5106
    advertised: {company: 0x0001, prefix: 01 01}
    when: length in [6, 31]
    fields:
      - {name: negative, at: 2, mask: 0x80, hidden: true}
      # Three decimal digits each for the temperature, the humidity and the particles.
      - {name: digits, at: 2, type: u32be, mask: 0x7fffffff, hidden: true}
      - {name: temperature, value: "floor(digits / 1000000) * (negative == 1 ? -1 : 1)", scale: 0.1, min: -40, max: 100, unit: °C}
      - {name: humidity, available: temperature <= 100, value: floor(digits % 1000000 / 1000), scale: 0.1, unit: "%"}
      - {name: pm2_5, available: temperature <= 100, value: digits % 1000, unit: µg/m³}

tests:
  - device: {name: GVH5106_4B99, manufacturer_data: {0x0001: 01010deeaa6f}}
    advertises: temperature 23.3 °C, humidity 74.5 %, pm2_5 7 µg/m³
  - device: {name: GVH5106_4E05, manufacturer_data: {0x0001: 010181867cd8}}
    advertises: temperature -2.5 °C, humidity 59.1 %, pm2_5 0 µg/m³
  # The same, changed to all ones.
  - device: {name: GVH5106_4E05, manufacturer_data: {0x0001: 0101ffffffff}}
    advertises: temperature below range, humidity not available, pm2_5 not available
