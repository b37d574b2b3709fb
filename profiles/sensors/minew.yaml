id: minew
name: Minew beacons
confidence: medium
sources:
  - https://github.com/reelyactive/advlib-ble-services at 1351ff0 (minew.js)
  - https://github.com/reelyactive/barnowl-minew at 272df34
models: [Minew S1, Minew beacons with an accelerometer]

match:
  - data: &climate {service: ffe1, prefix: A1 01, length: 13}
  - data: &acceleration {service: ffe1, prefix: A1 03, length: 15}

readings:
  - name: minew_climate
    advertised: *climate
    fields:
      - {name: temperature, at: 3, type: s16be, value: raw / 256, decimals: 2, unit: °C}
      - {name: humidity, at: 5, type: u16be, value: raw / 256, decimals: 2, max: 100, unit: "%"}
      - &battery {name: battery, at: 2, max: 100, unit: "%"}
  - name: minew_acceleration
    advertised: *acceleration
    fields:
      - &axis {name: acceleration_x, at: 3, type: s16be, value: raw * 1000 / 256, decimals: 0, unit: mg}
      - {<<: *axis, name: acceleration_y, at: 5}
      - {<<: *axis, name: acceleration_z, at: 7}
      - *battery

tests:
  - device: {service_data: {ffe1: a1016315803200aabbccddeeff}}
    advertises: temperature 21.5 °C, humidity 50 %, battery 99 %
  - device: {service_data: {ffe1: a1034affe7004500fa55daba50e1fe}}
    advertises: acceleration_x -98 mg, acceleration_y 270 mg, acceleration_z 977 mg, battery 74 %
