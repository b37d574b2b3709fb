id: inode
name: iNode sensors
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (inode.py)
models: [iNode Care Sensor 1, iNode Care Sensor 3, iNode Care Sensor HT, iNode Care Sensor PHT, iNode Energy Meter]
notes:
  - The Energy Meter is read only while it is set to count kilowatt-hours.
  - The Care Sensor 1 gives no temperature. By the source's formula its only real packet is at -1624 °C, which the source shows as -30 °C.
left_out:
  - models: [iNode Care Sensor 2, iNode Care Sensor 4, iNode Care Sensor 5, iNode Care Sensor 6, iNode Care Sensor T, iNode Care Sensor PT]
    why: No real packet confirms their temperature.

# The company id is a byte of flags, which change, and a byte for the model.
match:
  - name: iNode*
  - data: {company: 0x9190, length: 22}
  - data: {company: 0x9192, length: 22}
  - data: {company: 0x9390, length: 22}
  - data: {company: 0x9b90, length: 22}
  - data: {company: 0x9d90, length: 22}
  - data: {company: 0x8290, length: 11}

readings:
  - name: inode_care
    advertised: {any_company: true, length: 24}
    when: model in [0x93, 0x9b, 0x9d]
    fields:
      - {name: model, at: 1, hidden: true}
      - {name: temperature, at: 8, type: u16le, value: 175.72 * raw / 16384 - 46.85, decimals: 2, min: -30, max: 70, unit: °C}
      - {name: humidity, at: 10, type: u16le, value: "min(max(125 * raw / 16384 - 6, 0), 100)", decimals: 2, unit: "%"}
      - {name: pressure, when: model == 0x9d, at: 6, type: u16le, scale: 0.0625, decimals: 2, unit: hPa}
      - &battery {name: battery, at: 3, mask: 0xf0, not_available: 0, value: "raw == 1 ? 100 : 10 * (min(raw, 11) - 1)", unit: "%"}
  - name: inode_movement
    advertised: {any_company: true, prefix: 00 91, mask: 00 FF, length: 24}
    fields: [{name: moving, at: 7, mask: 0x80, boolean: true}, *battery]
  - name: inode_energy
    advertised: {any_company: true, prefix: 00 82, mask: 00 FF, length: 13}
    fields:
      # The top two bits are the unit, and are zero for kilowatt-hours.
      - {name: pulses_per_kwh, at: 8, type: u16le, available: raw > 0 and raw < 0x4000, hidden: true}
      - {name: power, at: 2, type: u16le, value: 60000 * raw / pulses_per_kwh, decimals: 1, unit: W}
      - {name: energy, at: 4, type: u32le, value: raw / pulses_per_kwh, decimals: 3, unit: kWh}
      - {<<: *battery, at: 10}

tests:
  - device: {manufacturer_data: {0x9b90: 01a0000000007f14b9298e61af6cde99ef797870ee41}}
    advertises: temperature 9.42 °C, humidity 75.49 %, battery 90 %
  - device: {manufacturer_data: {0x8290: 0400cfe40000dc05b0ed10}}
    advertises: power 160 W, energy 39.05 kWh, battery 100 %
  - device: {manufacturer_data: {0x9192: 01b000001700a81900000400f4bbce6e77a00b97d1b5}}
    advertises: moving false, battery 100 %
