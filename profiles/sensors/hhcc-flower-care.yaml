id: hhcc-flower-care
name: HHCC Flower Care, Tuya version
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (hhcc.py)
models: HHCC Flower Care HHCCJCY10

match: {data: &packet {service: fd50, length: 9}}

readings:
  - name: hhccjcy10
    advertised: *packet
    # Any Tuya device may use this service, so values that no plant could have are taken for another device's data.
    when: moisture <= 100 and battery <= 100 and abs(temperature) < 80
    fields:
      - {name: moisture, unit: "%"}
      - {name: temperature, at: 1, type: s16be, scale: 0.1, unit: °C}
      - {name: illuminance, at: 3, type: u24be, unit: lx}
      - {name: conductivity, at: 7, type: u16be, unit: µS/cm}
      - {name: battery, at: 6, unit: "%"}

tests:
  - device: {service_data: {fd50: 0e006e0134a428005b}}
    advertises: moisture 14 %, temperature 11 °C, illuminance 79012 lx, conductivity 91 µS/cm, battery 40 %
