id: blue-maestro
name: Blue Maestro Tempo Disc and Pebble
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (bluemaestro.py)
models: [Blue Maestro Tempo Disc THD, Blue Maestro Tempo Disc THPD, Blue Maestro Pebble]

match:
  - data: &disc {company: 0x0133, length: 14}
  - data: &pebble {company: 0x0133, prefix: "01", length: 18}

readings:
  - name: tempo_disc
    advertised: *disc
    when: model in [0x16, 0x17, 0x1b]
    fields:
      - {name: model, hidden: true}
      - {name: temperature, at: 6, type: s16be, scale: 0.1, unit: °C}
      - {name: humidity, at: 8, type: u16be, scale: 0.1, max: 100, unit: "%"}
      - {name: dew_point, when: model != 0x1b, at: 10, type: s16be, scale: 0.1, unit: °C}
      - {name: pressure, when: model == 0x1b, at: 10, type: s16be, scale: 0.1, unit: hPa}
      - {name: battery, at: 1, max: 100, unit: "%"}
  - name: pebble
    advertised: *pebble
    fields:
      - {name: temperature, at: 3, type: s16le, scale: 0.1, unit: °C}
      - {name: humidity, at: 7, max: 100, unit: "%"}
      - {name: pressure, at: 8, type: u16le, max: 1300, unit: hPa}

tests:
  - device: {manufacturer_data: {0x0133: 17550e10061eff2f02a6ff030100}}
    advertises: temperature -20.9 °C, humidity 67.8 %, dew_point -25.3 °C, battery 85 %
  - device: {manufacturer_data: {0x0133: 01cf00cf00cf002ec903b2d7009167fa0700}}
    advertises: temperature 20.7 °C, humidity 46 %, pressure 969 hPa
