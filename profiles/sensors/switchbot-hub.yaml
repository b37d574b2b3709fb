id: switchbot-hub
name: SwitchBot hubs
confidence: medium
sources: https://github.com/sblibs/pySwitchbot at 4a4cfd5
models: [SwitchBot Hub 2, SwitchBot Hub 3, SwitchBot Hub Mini Matter]
notes: The sensor is in the hub's cable. Without that cable, its values are not available.

match:
  - data: {service: fd3d, prefix: "56", mask: 5F}
  - data: {service: fd3d, prefix: "05", mask: 5F}
  - data: {service: fd3d, prefix: 00 00 00 00 10 B9 40, mask: 7F 00 00 FE FF FF FF}

readings:
  - name: switchbot_hub
    advertised: {company: 0x0969}
    when: length >= 16
    fields:
      - {name: tenths, at: 13, mask: 0x0f, hidden: true}
      - {name: sign, at: 14, mask: 0x80, value: "raw == 1 ? 1 : -1", hidden: true}
      # A device that has no measurement sends zeros.
      - {name: percent, at: 15, mask: 0x7f, hidden: true}
      - {name: degrees, at: 14, mask: 0x7f, available: raw + tenths + percent > 0, hidden: true}
      - {name: temperature, value: sign * (degrees + tenths / 10), unit: °C}
      - {name: humidity, available: degrees >= 0, value: percent, max: 100, unit: "%"}

tests:
  - device: {manufacturer_data: {0x0969: aabbccddeeff00ff66541af182079a3200}, service_data: {fd3d: "7600"}}
    advertises: temperature 26.7 °C, humidity 50 %
  - device: {manufacturer_data: {0x0969: e6a1cd1f5b650000000000001401983500}, service_data: {fd3d: "2500"}}
    advertises: temperature 24.1 °C, humidity 53 %
  - device: {manufacturer_data: {0x0969: b0e9fe6e5e2900ff6826d6648303993480}, service_data: {fd3d: 0000640010b940}}
    advertises: temperature 25.3 °C, humidity 52 %
