id: relsib-eclerk
name: Relsib EClerk Eco air monitor
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (relsib.py)
models: Relsib EClerk Eco
notes: Its other two packets repeat these values, and are not read.

match:
  name: ECo
  data: &full {service: aa20, length: 22}

readings:
  - name: eclerk_eco
    advertised: *full
    fields:
      - {name: temperature, at: 4, type: s16le, not_available: 0x8000, scale: 0.01, unit: °C}
      - {name: humidity, at: 6, type: u16le, not_available: 0x8000, scale: 0.01, max: 100, unit: "%"}
      - {name: co2, at: 8, type: u16le, not_available: 0x8000, max: 40000, unit: ppm}
      # The top bit says that it runs from the mains.
      - {name: battery, at: 13, available: raw < 0x80, max: 100, unit: "%"}

tests:
  - device: {name: ECo, service_data: {aa20: 84000000b20a200a15030080f04700c2eb0b010b0300}}
    advertises: temperature 27.38 °C, humidity 25.92 %, co2 789 ppm, battery 71 %
  - device: {name: ECo, service_data: {aa20: 040000000080008000800080f04600c2eb0b010b0300}}
    advertises: temperature not available, humidity not available, co2 not available, battery 70 %
