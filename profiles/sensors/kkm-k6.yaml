id: kkm-k6
name: KKM K6 sensor beacon
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (kkm.py)
models: KKM K6

match: {data: &packet {service: feaa, prefix: 21 01, length: 15}}

readings:
  - name: kkm_k6
    advertised: *packet
    fields:
      - {name: temperature, at: 5, type: s16be, value: raw / 256, decimals: 2, unit: °C}
      - {name: humidity, at: 7, type: u16be, value: raw / 256, decimals: 2, max: 100, unit: "%"}
      - {name: acceleration_x, at: 9, type: s16be, unit: mg}
      - {name: acceleration_y, at: 11, type: s16be, unit: mg}
      - {name: acceleration_z, at: 13, type: s16be, unit: mg}
      - {name: battery_voltage, at: 3, type: u16be, unit: mV}

tests:
  - device: {service_data: {feaa: 2101070e5bffc01f95fffcffec03eb}}
    advertises: >-
      temperature -0.25 °C, humidity 31.58 %, acceleration_x -4 mg, acceleration_y -20 mg, acceleration_z 1003 mg,
      battery_voltage 3675 mV
