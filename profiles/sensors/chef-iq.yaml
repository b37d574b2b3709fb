id: chef-iq
name: Chef iQ CQ60 meat thermometer
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (chefiq.py)
models: Chef iQ CQ60

match: {data: &packet {company: 0x05cd, prefix: "01", length: 18}}

readings:
  - name: chef_iq
    advertised: *packet
    fields:
      - &probe {name: temperature_probe_1, at: 6, type: u16le, available: raw < 0x7ff0, scale: 0.1, unit: °C}
      - {<<: *probe, name: ambient_temperature_probe_1, at: 14}
      - {name: battery, at: 2, max: 100, unit: "%"}

tests:
  - device: {manufacturer_data: {0x05cd: 01406313c000c900c900ca00cb00c0008d11}}
    advertises: temperature_probe_1 20.1 °C, ambient_temperature_probe_1 19.2 °C, battery 99 %
  - device: {manufacturer_data: {0x05cd: 014063fefb7ffb7ffb7ffb7ffb7ffb7f8d11}}
    advertises: temperature_probe_1 not available, ambient_temperature_probe_1 not available, battery 99 %
