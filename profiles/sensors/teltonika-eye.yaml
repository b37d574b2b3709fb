id: teltonika-eye
name: Teltonika EYE sensor
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (teltonika.py)
models: Teltonika EYE Sensor

match: {data: &packet {company: 0x089a, prefix: "01"}}

readings:
  - name: teltonika_eye
    advertised: *packet
    # Values are given only if the flags account for every byte, since a wrong flag would shift the rest.
    when: length == 2 + 2 * has_temperature + has_humidity + 2 * has_movement + 3 * has_angles + has_voltage
    header:
      - {name: has_temperature, at: 1, mask: 0x01, hidden: true}
      - {name: has_humidity, at: 1, mask: 0x02, hidden: true}
      - {name: has_magnet, at: 1, mask: 0x04, hidden: true}
      - {name: has_movement, at: 1, mask: 0x10, hidden: true}
      - {name: has_angles, at: 1, mask: 0x20, hidden: true}
      - {name: has_voltage, at: 1, mask: 0x80, hidden: true}
      - {name: magnet_detected, when: has_magnet, at: 1, mask: 0x08, boolean: true}
      - {name: battery_low, at: 1, mask: 0x40, boolean: true}
    fields:
      - {name: temperature, when: has_temperature, follows: true, type: s16be, scale: 0.01, unit: °C}
      - {name: humidity, when: has_humidity, follows: true, max: 100, unit: "%"}
      - {name: movement, when: has_movement, follows: true, type: u16be, hidden: true}
      - {name: moving, value: movement >= 0x8000, boolean: true}
      - {name: movement_count, value: movement % 0x8000}
      - {name: pitch, when: has_angles, follows: true, type: s8, unit: °}
      - {name: roll, when: has_angles, follows: true, type: s16be, unit: °}
      - {name: battery_voltage, when: has_voltage, follows: true, scale: 10, offset: 2000, unit: mV}

tests:
  - device: {manufacturer_data: {0x089a: 01b708b4120ccb0bffc767}}
    advertises: >-
      magnet_detected false, battery_low false, temperature 22.28 °C, humidity 18 %, moving false, movement_count 3275,
      pitch 11 °, roll -57 °, battery_voltage 3030 mV
  - device: {manufacturer_data: {0x089a: 01b708b4120ccb0bffc7}}
    advertises: nothing
