id: jaalee
name: Jaalee JHT thermometer
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (jaalee.py)
models: Jaalee JHT

match:
  - data: &beacon {company: 0x004c, prefix: 0215 EBEFD08370A247C89837E7B5634DF525, length: 24}
  - data: &short {service: f525, length: 11}
  - data: &long {service: f51c, length: 12}

readings:
  # The iBeacon packet and the service data have the same values, so only the first that is there is read.
  - name: jaalee
    advertised: [*beacon, *short, *long]
    fields:
      - &temperature {name: temperature, when: length == 24, at: 18, type: u16be, value: 175 * raw / 65535 - 45, decimals: 2, unit: °C}
      - {<<: *temperature, when: length == 11, at: 7}
      - {<<: *temperature, when: length == 12, at: 8}
      - {name: humidity, follows: true, type: u16be, value: 100 * raw / 65535, decimals: 2, unit: "%"}
      - {name: battery, when: length < 24, max: 100, unit: "%"}
      - {name: battery, at: 23, max: 100, unit: "%"}

tests:
  - device: {service_data: {f525: 644b1ecdb4f3d27420591a}}
    advertises: temperature 34.38 °C, humidity 34.81 %, battery 100 %
  - device: {manufacturer_data: {0x004c: 0215ebefd08370a247c89837e7b5634df52565823d1acc64}}
    advertises: temperature 24.39 °C, humidity 23.87 %, battery 100 %
  - device: {service_data: {f51c: 6465e6aa4cb0c801632e5535}}
    advertises: temperature 22.8 °C, humidity 33.28 %, battery 100 %
