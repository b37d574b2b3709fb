id: ruuvi
name: RuuviTag and Ruuvi Air
confidence: high
sources:
  - https://github.com/ruuvi/ruuvi-sensor-protocols (dataformat_03.md)
  - https://github.com/Bluetooth-Devices/ruuvitag-ble at 732b270
models: [RuuviTag, Ruuvi Air]
notes:
  - This reads formats 3, 6 and E1. Formats 2, 4 and 5, the last of which most RuuviTags send, need no profile.
  - The encrypted format 8 is not read.

match:
  - data: &rawv1 {company: 0x0499, prefix: "03"}
  - data: &air {company: 0x0499, prefix: "06"}
  - data: &extended {company: 0x0499, prefix: E1}

readings:
  - name: ruuvi_rawv1
    advertised: *rawv1
    when: length >= 14
    fields:
      - {name: negative, at: 2, mask: 0x80, hidden: true}
      - {name: hundredths, at: 3, hidden: true}
      # A tag sends zero for what it cannot measure. That is a real temperature only beside a humidity or a pressure.
      - {name: others, at: 1, type: u32be, hidden: true}
      - name: temperature
        at: 2
        mask: 0x7f
        available: others != 0
        value: "(raw + hundredths / 100) * (negative == 1 ? -1 : 1)"
        unit: °C
      - {name: humidity, at: 1, not_available: 0, scale: 0.5, max: 100, unit: "%"}
      - {name: pressure, at: 4, type: u16be, not_available: 0, scale: 0.01, offset: 500, unit: hPa}
      - {name: acceleration_x, at: 6, type: s16be, unit: mg}
      - {name: acceleration_y, at: 8, type: s16be, unit: mg}
      - {name: acceleration_z, at: 10, type: s16be, unit: mg}
      - {name: battery_voltage, at: 12, type: u16be, unit: mV}
  - name: ruuvi_6
    advertised: *air
    when: length >= 20
    fields:
      - &temperature {name: temperature, at: 1, type: s16be, not_available: 0x8000, scale: 0.005, unit: °C}
      - &humidity {name: humidity, at: 3, type: u16be, not_available: 0xffff, scale: 0.0025, unit: "%"}
      - &pressure {name: pressure, at: 5, type: u16be, not_available: 0xffff, scale: 0.01, offset: 500, unit: hPa}
      - &particles {name: pm2_5, at: 7, type: u16be, not_available: 0xffff, scale: 0.1, unit: µg/m³}
      - &co2 {name: co2, at: 9, type: u16be, not_available: 0xffff, unit: ppm}
      # Each index has nine bits, and the lowest is among the flags.
      - {name: voc_bit, at: 16, mask: 0x40, hidden: true}
      - {name: nox_bit, at: 16, mask: 0x80, hidden: true}
      - &voc {name: voc_index, at: 11, available: 2 * raw + voc_bit != 511, value: 2 * raw + voc_bit}
      - &nox {name: nox_index, at: 12, available: 2 * raw + nox_bit != 511, value: 2 * raw + nox_bit}
      - {name: illuminance, at: 13, not_available: 0xff, value: 65536 ** (raw / 254) - 1, decimals: 0, unit: lx}
      - {name: sequence, at: 15}
  - name: ruuvi_e1
    advertised: *extended
    when: length >= 40
    fields:
      - *temperature
      - *humidity
      - *pressure
      - {<<: *particles, name: pm1}
      - {<<: *particles, at: 9}
      - {<<: *particles, name: pm4, at: 11}
      - {<<: *particles, name: pm10, at: 13}
      - {<<: *co2, at: 15}
      - {name: voc_bit, at: 28, mask: 0x40, hidden: true}
      - {name: nox_bit, at: 28, mask: 0x80, hidden: true}
      - {<<: *voc, at: 17}
      - {<<: *nox, at: 18}
      - {name: illuminance, at: 19, type: u24be, not_available: 0xffffff, scale: 0.01, unit: lx}
      - {name: sequence, at: 25, type: u24be, not_available: 0xffffff}

tests:
  - device: {manufacturer_data: {0x0499: 03291a1ece1efc18f94202ca0b53}}
    advertises: >-
      temperature 26.3 °C, humidity 20.5 %, pressure 1027.66 hPa, acceleration_x -1000 mg, acceleration_y -1726 mg,
      acceleration_z 714 mg, battery_voltage 2899 mV
  - device: {manufacturer_data: {0x0499: 03b28145ca20007a002603d0088f}}
    advertises: >-
      temperature -1.69 °C, humidity 89 %, pressure 1017.44 hPa, acceleration_x 122 mg, acceleration_y 38 mg,
      acceleration_z 976 mg, battery_voltage 2191 mV
  - device: {manufacturer_data: {0x0499: 06170c5668c79e007000c90501d94acd004c884f}}
    advertises: >-
      temperature 29.5 °C, humidity 55.3 %, pressure 1011.02 hPa, pm2_5 11.2 µg/m³, co2 201 ppm, voc_index 10, nox_index
      2, illuminance 13027 lx, sequence 205
  - device: {manufacturer_data: {0x0499: e1170c5668c79e0065007004bd11ca00c90a0213e0ac000000decdee110000000000cbb8334c884f}}
    advertises: >-
      temperature 29.5 °C, humidity 55.3 %, pressure 1011.02 hPa, pm1 10.1 µg/m³, pm2_5 11.2 µg/m³, pm4 121.3 µg/m³,
      pm10 455.4 µg/m³, co2 201 ppm, voc_index 20, nox_index 4, illuminance 13027 lx, sequence 14601710
  # The first packet, with zeros for the climate, and then with a humidity that the specification calls a fault.
  - device: {manufacturer_data: {0x0499: 030000000000fc18f94202ca0b53}}
    advertises: >-
      temperature not available, humidity not available, pressure not available, acceleration_x -1000 mg,
      acceleration_y -1726 mg, acceleration_z 714 mg, battery_voltage 2899 mV
  - device: {manufacturer_data: {0x0499: 03ff1a1ece1efc18f94202ca0b53}}
    advertises: >-
      temperature 26.3 °C, humidity above range, pressure 1027.66 hPa, acceleration_x -1000 mg, acceleration_y -1726 mg,
      acceleration_z 714 mg, battery_voltage 2899 mV
