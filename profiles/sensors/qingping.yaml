id: qingping
name: Qingping sensors
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/qingping-ble at 60a8f49
  - https://github.com/custom-components/ble_monitor at 5690220 (qingping.py)
models:
  [Qingping CGG1, Qingping CGG3, Qingping CGP1W, Qingping CGD1, Qingping CGC1, Qingping CGF1W, Qingping CGP23W,
   Qingping CGP22C, Qingping CGDN1, Lee Guitars CGM1, Qingping CGPR1, Qingping CGH1]

match:
  - data: &packet {service: fdcd, prefix: "08", mask: "08"}
  - data: &older_packet {service: fff9, prefix: "08", mask: "08"}

readings:
  - &qingping
    name: qingping_climate
    advertised: [*packet, *older_packet]
    when: product in [0x01, 0x07, 0x09, 0x0c, 0x0f, 0x15, 0x16, 0x18, 0x1e, 0x4f]
    header:
      - {name: product, at: 1, hidden: true}
      - {name: address_end, at: 7, hidden: true}
    records:
      kinds:
        - &climate
          id: 0x01
          length: 4
          fields:
            - {name: temperature, type: s16le, scale: 0.1, unit: °C}
            - {name: humidity, at: 2, type: u16le, scale: 0.1, max: 100, unit: "%"}
        - &battery {id: 0x02, length: 1, fields: {name: battery, max: 100, unit: "%"}}
        - {id: 0x07, length: 2, fields: {name: pressure, type: u16le, scale: 0.1, max: 1300, unit: hPa}}

  - <<: *qingping
    name: qingping_air
    when: product in [0x0e, 0x24, 0x33, 0x5d]
    records:
      kinds:
        - *climate
        - *battery
        - id: 0x12
          length: 4
          fields:
            - &particles {name: pm2_5, type: u16le, not_available: 0xffff, unit: µg/m³}
            - {<<: *particles, name: pm10, at: 2}
        - {id: 0x13, length: 2, fields: {name: co2, type: u16le, not_available: 0xffff, unit: ppm}}

  - <<: *qingping
    name: qingping_motion
    when: product == 0x12
    records:
      kinds:
        - *battery
        - {id: 0x08, length: 4, fields: [{name: motion, boolean: true}, {name: illuminance, at: 1, type: u24le, unit: lx}]}
        - {id: 0x09, length: 4, fields: {name: illuminance, type: u32le, unit: lx}}
        - {id: 0x11, length: 1, fields: {name: light, boolean: true}}
        - &counter {id: 0x0f, length: 1, fields: {name: counter}}

  - <<: *qingping
    name: qingping_door
    when: product == 0x04
    records:
      kinds:
        - *battery
        # 0 is open, 1 closed, and 2 left open.
        - {id: 0x04, length: 1, fields: {name: opening, available: raw <= 2, value: raw != 1, boolean: true}}
        - *counter

tests:
  - device: {service_data: {fdcd: 08096f1c40342d580104be000d0207027226020157}}
    advertises: temperature 19 °C, humidity 52.5 %, pressure 984.2 hPa, battery 87 %
  - device: {service_data: {fdcd: 080cbf6552342d580104f100ad01020125}}
    advertises: temperature 24.1 °C, humidity 42.9 %, battery 37 %
  - device: {service_data: {fdcd: 080ea3808fe64854010422014c011204710072001302ed03}}
    advertises: temperature 29 °C, humidity 33.2 %, pm2_5 113 µg/m³, pm10 114 µg/m³, co2 1005 ppm
  - device: {service_data: {fdcd: 4812cdd560342d58080401e800000f017b}}
    advertises: motion true, illuminance 232 lx, counter 123
  - device: {service_data: {fdcd: c8044d3a40342d580401010f01ef}}
    advertises: opening false, counter 239
  - device: {service_data: {fdcd: 080e0aa4288ccf04}}
    advertises: nothing
