id: switchbot-meter-pro
name: SwitchBot Outdoor Meter and Meter Pro
confidence: medium
sources: https://github.com/sblibs/pySwitchbot at 4a4cfd5
models: [SwitchBot Indoor/Outdoor Meter, SwitchBot Meter Pro, SwitchBot Meter Pro CO2]

# Service data has the model and the battery, and manufacturer data has the rest.
match:
  - data: &outdoor {service: fd3d, prefix: "57", mask: 5F}
  - data: &pro {service: fd3d, prefix: "14", mask: 5F}
  - data: &pro_co2 {service: fd3d, prefix: "15", mask: 5F}

readings:
  - name: switchbot_meter
    advertised: {company: 0x0969}
    when: length >= 11
    fields:
      - {name: tenths, at: 8, mask: 0x0f, hidden: true}
      - {name: sign, at: 9, mask: 0x80, value: "raw == 1 ? 1 : -1", hidden: true}
      # A device that has no measurement sends zeros.
      - {name: percent, at: 10, mask: 0x7f, hidden: true}
      - {name: degrees, at: 9, mask: 0x7f, available: raw + tenths + percent > 0, hidden: true}
      - {name: temperature, value: sign * (degrees + tenths / 10), unit: °C}
      - {name: humidity, available: degrees >= 0, value: percent, max: 100, unit: "%"}
      - {name: co2, when: length == 16, at: 13, type: u16be, max: 9999, unit: ppm}
  - name: switchbot_battery
    advertised: [*outdoor, *pro, *pro_co2]
    fields: {name: battery, at: 2, mask: 0x7f, max: 100, unit: "%"}

tests:
  - device: {manufacturer_data: {0x0969: aabbccddeeffe00f06983500}, service_data: {fd3d: "7700e4"}}
    advertises:
      - temperature 24.6 °C, humidity 53 %
      - 100 %
  - device: {manufacturer_data: {0x0969: b0e9fe52dd84066408972c0005}, service_data: {fd3d: "340064"}}
    advertises:
      - temperature 23.8 °C, humidity 44 %
      - 100 %
  - device: {manufacturer_data: {0x0969: b0e9fe543215b7e4079ba4003702d500}, service_data: {fd3d: "350064"}}
    advertises:
      - temperature 27.7 °C, humidity 36 %, co2 725 ppm
      - 100 %
