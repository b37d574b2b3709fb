id: govee-h5140
name: Govee H5140 CO2 monitor
confidence: medium
sources: https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
models: Govee H5140

match: {name: GV5140*}

readings:
  - name: govee_h5140
    advertised: {company: 0x0001, prefix: 01 01, length: 8}
    fields:
      - {name: fault, at: 7, hidden: true}
      - {name: negative, at: 2, mask: 0x80, hidden: true}
      - {name: digits, at: 2, type: u24be, mask: 0x7fffff, available: fault == 0, hidden: true}
      - {name: temperature, value: "floor(digits / 1000) * (negative == 1 ? -1 : 1)", scale: 0.1, min: -40, max: 100, unit: °C}
      - {name: humidity, available: temperature <= 100, value: digits % 1000, scale: 0.1, unit: "%"}
      - {name: co2, at: 5, type: u16be, available: temperature <= 100, unit: ppm}

tests:
  - device: {name: GV5140303A, manufacturer_data: {0x0001: 0101033dee023e00}}
    advertises: temperature 21.2 °C, humidity 46.2 %, co2 574 ppm
