id: sensirion
name: Sensirion gadgets
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (sensirion.py)
models: [Sensirion MyCO2, Sensirion SHT40 Gadget, Sensirion SHT41 Gadget, Sensirion SHT45 Gadget]

match: {data: &packet {company: 0x06d5, prefix: "00"}}

readings:
  - name: sensirion
    advertised: *packet
    when: kind in [4, 6, 8, 10]
    fields:
      - {name: kind, at: 1, hidden: true}
      - {name: temperature, at: 4, type: u16le, value: 175 * raw / 65535 - 45, decimals: 2, unit: °C}
      - name: humidity
        at: 6
        type: u16le
        value: "kind == 6 ? min(max(125 * raw / 65535 - 6, 0), 100) : 100 * raw / 65535"
        decimals: 2
        unit: "%"
      - {name: co2, when: "kind in [8, 10]", at: 8, type: u16le, max: 40000, unit: ppm}

tests:
  - device: {name: MyCO2, manufacturer_data: {0x06d5: 000867355367925c0b04}}
    advertises: temperature 25.63 °C, humidity 36.16 %, co2 1035 ppm
  - device: {name: SHT40 Gadget, manufacturer_data: {0x06d5: 0006e2e7036a1c65}}
    advertises: temperature 27.47 °C, humidity 43.37 %
