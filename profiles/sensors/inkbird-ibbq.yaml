id: inkbird-ibbq
name: Inkbird iBBQ meat thermometers
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/inkbird-ble at 782c1e6
  - https://github.com/custom-components/ble_monitor at 5690220 (inkbird.py)
models: [Inkbird iBBQ with 1 probe, Inkbird IBT-2X, Inkbird iBBQ with 4 probes, Inkbird iBBQ with 6 probes]
notes:
  - An empty socket reads as -1 or -0.1 °C, so a probe at exactly those temperatures is shown as not available.
  - Four probes that all read exactly 0 °C are shown as not available too. The sources give 0 °C.

match:
  - name: [iBBQ*, xBBQ*]
  # The name is only in the scan response. Many makers use this service and company id, so the address must fit too.
  - {service: fff0, data: {company: 0x0000, prefix: 00 00, address_at: 2}}

readings:
  - name: ibbq
    advertised: [{company: 0x0000, prefix: 00 00}, {company: 0x0001, prefix: 00 00}]
    when: length in [10, 12, 16, 20]
    fields:
      - {name: first_pair, when: length >= 16, at: 8, type: u32le, hidden: true}
      - {name: measured, when: first_pair == 0, at: 12, type: u32le, hidden: true}
      - {name: measured, value: 1, hidden: true}
      - &probe
        name: temperature_probe_1
        at: 8
        type: s16le
        not_available: [0xfff6, 0xffff]
        available: measured != 0
        scale: 0.1
        unit: °C
      - {<<: *probe, name: temperature_probe_2, when: length >= 12, at: 10}
      - {<<: *probe, name: temperature_probe_3, when: length >= 16, at: 12}
      - {<<: *probe, name: temperature_probe_4, when: length >= 16, at: 14}
      - {<<: *probe, name: temperature_probe_5, when: length == 20, at: 16}
      - {<<: *probe, name: temperature_probe_6, when: length == 20, at: 18}

tests:
  - device: {name: xBBQ, manufacturer_data: {0x0001: 00002c1100006dd3cefffa00}}
    advertises: temperature_probe_1 -5 °C, temperature_probe_2 25 °C
  - device: {name: iBBQ, manufacturer_data: {0x0000: 000030e2837db5020401fa000401fa00}}
    advertises: >-
      temperature_probe_1 26 °C, temperature_probe_2 25 °C, temperature_probe_3 26 °C, temperature_probe_4 25 °C
  - device: {name: iBBQ, manufacturer_data: {0x0000: 00001893d7353559d200f6fff6fff6fff6fff6ff}}
    advertises: >-
      temperature_probe_1 21 °C, temperature_probe_2 not available, temperature_probe_3 not available,
      temperature_probe_4 not available, temperature_probe_5 not available, temperature_probe_6 not available
  - device: {address: "28:EC:9A:2E:65:D7", service_uuids: fff0, manufacturer_data: {0x0000: 000028ec9a2e65d7f000}}
    advertises: 24 °C
  - device: {address: "34:14:B5:AB:F4:7B", service_uuids: fff0, manufacturer_data: {0x0000: 00003414b5abf47bc800d200}}
    advertises: temperature_probe_1 20 °C, temperature_probe_2 21 °C
    expect:
      - reading: ibbq
        hex: 0000a8e2c171671e0000000000000000
        shows: >-
          temperature_probe_1 not available, temperature_probe_2 not available, temperature_probe_3 not available,
          temperature_probe_4 not available
