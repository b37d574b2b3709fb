id: holyiot
name: HolyIOT beacons
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (holyiot.py)
models: HolyIOT beacon

match: {data: &packet {service: "5242", prefix: "41", length: 13}}

readings:
  - name: holyiot
    advertised: *packet
    fields:
      - {name: kind, at: 10, hidden: true}
      - {name: hundredths, at: 12, hidden: true}
      - {name: temperature, when: kind == 1, at: 11, type: s8, value: "raw + (raw < 0 ? -hundredths : hundredths) / 100", unit: °C}
      - {name: pressure, when: kind == 2, at: 11, type: s16be, scale: 0.01, offset: 800, unit: hPa}
      - {name: humidity, when: kind == 3, at: 11, max: 100, unit: "%"}
      - {name: vibration, when: kind == 4, at: 11, boolean: true}
      - {name: button, when: kind == 6, at: 11, names: {0: none, 1: press}, event: true}
      - {name: battery, at: 1, max: 100, unit: "%"}

tests:
  - device: {service_data: {"5242": 4164c6b545f6f18e060601ed25}}
    advertises: temperature -19.37 °C, battery 100 %
  - device: {service_data: {"5242": 4164c6b545f6f18e0606025334}}
    advertises: pressure 1013 hPa, battery 100 %
  - device: {service_data: {"5242": 4164c6b545f6f18e0606060100}}
    advertises: button press, battery 100 %
