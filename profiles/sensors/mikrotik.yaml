id: mikrotik
name: MikroTik tags
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (mikrotik.py)
models: [MikroTik TG-BT5-IN, MikroTik TG-BT5-OUT]
notes:
  - A tag that is set to encrypt its packets gives nothing.
  - The source reads acceleration as unsigned, which makes a tag at rest feel 256 g. Here it is signed.

match: {data: &packet {company: 0x094f, prefix: 01 00, mask: FF 01, length: 18}}

readings:
  - name: mikrotik
    advertised: *packet
    fields:
      - {name: temperature, at: 10, type: s16le, not_available: 0x8000, value: raw / 256, decimals: 2, unit: °C}
      - &axis {name: acceleration_x, at: 4, type: s16le, value: raw * 1000 / 256, decimals: 0, unit: mg}
      - {<<: *axis, name: acceleration_y, at: 6}
      - {<<: *axis, name: acceleration_z, at: 8}
      - {name: magnet_detected, at: 16, mask: 0x01, boolean: true}
      - {name: uptime, at: 12, type: u32le, unit: s}
      - {name: battery, at: 17, max: 100, unit: "%"}

tests:
  - device: {manufacturer_data: {0x094f: 010010a90000fdff010000806be866000062}}
    advertises: >-
      temperature not available, acceleration_x 0 mg, acceleration_y -12 mg, acceleration_z 4 mg, magnet_detected false,
      uptime 6744171 s, battery 98 %
