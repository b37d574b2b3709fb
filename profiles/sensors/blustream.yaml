id: blustream
name: Blustream TaylorSense
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (blustream.py)
models: Blustream TaylorSense

match: {data: &packet {company: 0x0194, length: 9}}

readings:
  - name: blustream
    advertised: *packet
    fields:
      - {name: temperature, at: 7, type: s16be, scale: 0.01, unit: °C}
      - {name: humidity, at: 5, type: u16be, scale: 0.01, max: 100, unit: "%"}

tests:
  - device: {manufacturer_data: {0x0194: 01def902be0ff107d0}}
    advertises: temperature 20 °C, humidity 40.81 %
