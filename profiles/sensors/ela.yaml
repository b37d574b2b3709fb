id: ela
name: ELA Innovation Blue Puck and Blue Coin
confidence: high
sources:
  - https://github.com/reelyactive/advlib-ble-manufacturers at 74b0e77 (elainnovation.js)
  - https://github.com/custom-components/ble_monitor at 5690220 (teltonika.py)
models: [ELA Blue Puck T, ELA Blue Coin T, ELA Blue Puck RHT, ELA Blue Puck MAG, ELA Blue Puck MOV, ELA Blue Puck PIR]
notes:
  - Teltonika sells these too.
  - A tag with a low battery sends that under the same company id, and a system may then keep only the battery level.

match:
  - data: {company: 0x0757, length: 2}
  - data: {company: 0x0757, length: 3}
  - data: {company: 0x0757, length: 5}
  - data: {company: 0x0757, length: 7}
  - {name: ["P T *", "C T *", "P RHT *", PUCK_T*], data: &temperature {service: 2a6e, length: 2}}

readings:
  - name: ela
    advertised: {company: 0x0757}
    fields:
      - {name: kind, hidden: true}
      - {name: temperature, when: kind == 0x12, at: 1, type: s16le, scale: 0.01, unit: °C}
      - {name: temperature, when: kind == 0x21, at: 3, type: s16le, scale: 0.01, unit: °C}
      - {name: humidity, when: kind == 0x21, at: 1, max: 100, unit: "%"}
      - {name: magnet_detected, when: kind == 0x32, at: 1, mask: 0x01, boolean: true}
      - {name: moving, when: kind == 0x42, at: 1, mask: 0x01, boolean: true}
      - {name: motion, when: kind == 0x92, at: 1, mask: 0x01, boolean: true}
      - {name: acceleration_x, when: kind == 0x56, at: 1, type: s16le, unit: mg}
      - {name: acceleration_y, when: kind == 0x56, at: 3, type: s16le, unit: mg}
      - {name: acceleration_z, when: kind == 0x56, at: 5, type: s16le, unit: mg}
      - {name: battery, when: kind == 0xf1, at: 1, max: 100, unit: "%"}
      - {name: battery_voltage, when: kind == 0xf2, at: 1, type: u16le, unit: mV}
  # A tag can be set to send service data instead.
  - name: ela_temperature
    advertised: *temperature
    fields: {name: temperature, type: s16le, not_available: 0x8000, scale: 0.01, unit: °C}
  - name: ela_humidity
    advertised: {service: 2a6f, length: 1}
    fields: {name: humidity, max: 100, unit: "%"}

tests:
  - device: {name: P RHT 900459, manufacturer_data: {0x0757: 213012b80a}}
    advertises: temperature 27.44 °C, humidity 48 %
  - device: {manufacturer_data: {0x0757: "122e07"}}
    advertises: 18.38 °C
  - device: {manufacturer_data: {0x0757: 320a00}}
    advertises: "false"
  - device: {manufacturer_data: {0x0757: 56b8ffecffacfc}}
    advertises: acceleration_x -72 mg, acceleration_y -20 mg, acceleration_z -852 mg
  - device: {manufacturer_data: {0x0757: f2ac0b}}
    advertises: 2988 mV
  - device: {name: PUCK_TH, service_data: {2a6e: a304, 2a6f: "23"}}
    advertises:
      - 11.87 °C
      - 35 %
