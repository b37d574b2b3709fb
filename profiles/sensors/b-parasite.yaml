id: b-parasite
name: b-parasite soil sensor
confidence: medium
sources:
  - https://github.com/custom-components/ble_monitor at 5690220 (bparasite.py)
  - https://github.com/rbaron/b-parasite
models: b-parasite
notes:
  - Its current firmware sends BTHome, which needs no profile.
  - Version 1 of this format gives no temperature with the top bit set, which could be a frost or above 32.7 °C.

match:
  - data: &plain {service: 181a, prefix: "00", mask: C0, length: 16}
  - data: &with_light {service: 181a, prefix: "00", mask: C0, length: 18}

readings:
  - name: b_parasite
    advertised: [*plain, *with_light]
    when: version in [1, 2]
    fields:
      - {name: version, mask: 0xf0, hidden: true}
      - {name: has_light, mask: 0x01, hidden: true}
      - {name: moisture, at: 8, type: u16be, value: raw / 655.36, decimals: 2, unit: "%"}
      - {name: temperature, when: version == 1, at: 4, type: s16be, available: raw >= 0, scale: 0.001, unit: °C}
      - {name: temperature, at: 4, type: s16be, scale: 0.01, unit: °C}
      - {name: humidity, at: 6, type: u16be, value: raw / 655.36, decimals: 2, unit: "%"}
      - {name: illuminance, when: has_light == 1 and length == 18, at: 16, type: u16be, unit: lx}
      - {name: battery_voltage, at: 2, type: u16be, unit: mV}

tests:
  - device: {service_data: {181a: 110b0aa1542cbca1fffff0caf0ca02010042}}
    advertises: moisture 100 %, temperature 21.548 °C, humidity 73.68 %, illuminance 66 lx, battery_voltage 2721 mV
