id: switchbot-sensors
name: SwitchBot Meter, Contact Sensor and Motion Sensor
confidence: high
sources:
  - https://github.com/sblibs/pySwitchbot at 4a4cfd5
  - https://github.com/custom-components/ble_monitor at 5690220 (switchbot.py)
models: [SwitchBot Meter, SwitchBot Meter Plus, SwitchBot Contact Sensor, SwitchBot Motion Sensor]

# The first byte is a letter for the model, in either case.
match:
  - data: &meter {service: fd3d, prefix: "54", mask: 5F}
  - data: &older_meter {service: 0d00, prefix: "54", mask: 5F}
  - data: &meter_plus {service: fd3d, prefix: "49", mask: 5F}
  - data: &contact {service: fd3d, prefix: "44", mask: 5F}
  - data: &motion {service: fd3d, prefix: "53", mask: 5F}

readings:
  - name: switchbot_meter
    advertised: [*meter, *older_meter, *meter_plus]
    when: length == 6
    fields:
      - {name: tenths, at: 3, mask: 0x0f, hidden: true}
      - {name: sign, at: 4, mask: 0x80, value: "raw == 1 ? 1 : -1", hidden: true}
      # A device that has no measurement sends zeros.
      - {name: percent, at: 5, mask: 0x7f, hidden: true}
      - {name: degrees, at: 4, mask: 0x7f, available: raw + tenths + percent > 0, hidden: true}
      - {name: temperature, value: sign * (degrees + tenths / 10), unit: °C}
      - {name: humidity, available: degrees >= 0, value: percent, max: 100, unit: "%"}
      - &battery {name: battery, at: 2, mask: 0x7f, max: 100, unit: "%"}
  - name: switchbot_contact
    advertised: *contact
    when: length == 9
    fields:
      - {name: opening, at: 3, mask: 0x06, boolean: true}
      - {name: motion, at: 1, mask: 0x40, boolean: true}
      - {name: light, at: 3, mask: 0x01, boolean: true}
      - {name: button_count, at: 8, mask: 0x0f}
      - *battery
  - name: switchbot_motion
    advertised: *motion
    when: length == 6
    fields:
      - {name: motion, at: 1, mask: 0x40, boolean: true}
      - {name: light, at: 5, mask: 0x02, boolean: true}
      - *battery

tests:
  - device: {service_data: {0d00: 54006400990e}}
    advertises: temperature 25 °C, humidity 14 %, battery 100 %
  - device: {service_data: {fd3d: 6900ba031938}}
    advertises: temperature -25.3 °C, humidity 56 %, battery 58 %
  - device: {service_data: {fd3d: 64406405007500f812}}
    advertises: opening true, motion true, light true, button_count 2, battery 100 %
  - device: {service_data: {fd3d: "7300e2046702"}}
    advertises: motion false, light true, battery 98 %
  - device: {service_data: {fd3d: "540064"}}
    advertises: nothing
