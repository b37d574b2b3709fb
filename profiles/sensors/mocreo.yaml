id: mocreo
name: MOCREO sensors
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (mocreo.py)
models: [MOCREO ST5, MOCREO ST6, MOCREO ST8, MOCREO ST9, MOCREO ST10, MOCREO MS1, MOCREO MS2, MOCREO MS3, MOCREO SW2]

match: {name: MOCREO}

readings:
  - name: mocreo
    # The second byte of the company id is the model.
    advertised: {any_company: true, length: 18}
    when: model in [0x81, 0x82, 0x83, 0x84, 0x86, 0x87, 0x8b, 0x94, 0x96]
    fields:
      - {name: model, at: 1, hidden: true}
      - {name: wet, when: model == 0x82, at: 10, mask: 0x01, boolean: true}
      - {name: temperature, when: model != 0x82, at: 6, type: s16le, scale: 0.01, unit: °C}
      - {name: humidity, when: "model in [0x83, 0x86]", at: 8, type: s16le, scale: 0.01, min: 0, max: 100, unit: "%"}
      - {name: battery, at: 4, mask: 0x7f, max: 100, unit: "%"}

tests:
  - device: {name: MOCREO, manufacturer_data: {0x8341: dd0262b0200af31400000150bf000000}}
    advertises: temperature 25.92 °C, humidity 53.63 %, battery 98 %
  - device: {name: MOCREO, manufacturer_data: {0x8701: 890181b092f70000000000da73000000}}
    advertises: temperature -21.58 °C, battery 1 %
  - device: {name: MOCREO, manufacturer_data: {0x8201: 1580e4000000000000000086f6000000}}
    advertises: wet false, battery 100 %
