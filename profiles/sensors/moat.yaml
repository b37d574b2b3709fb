id: moat
name: Moat S2 thermometer
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (moat.py)
models: Moat S2

match: {data: &packet {company: 0x1000, length: 18}}

readings:
  - name: moat_s2
    advertised: *packet
    fields:
      - {name: temperature, at: 10, type: u16le, value: 175.72 * raw / 65536 - 46.85, decimals: 2, unit: °C}
      - {name: humidity, at: 12, type: u16le, value: "min(max(125 * raw / 65536 - 6, 0), 100)", decimals: 2, unit: "%"}
      - {name: battery_voltage, at: 14, type: u16le, unit: mV}

tests:
  - device: {manufacturer_data: {0x1000: aabbccddeeff11111111d46103cbbe0a0000}}
    advertises: temperature 20.3 °C, humidity 93.13 %, battery_voltage 2750 mV
