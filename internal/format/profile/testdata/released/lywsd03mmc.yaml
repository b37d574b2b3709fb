id: lywsd03mmc
name: Xiaomi LYWSD03MMC thermometer
confidence: high
sources:
  - https://github.com/JsBergbau/MiTemperature2 (LYWSD03MMC.py)
  - https://github.com/uduncanu/lywsd03mmc
  - https://github.com/pvvx/ATC_MiThermometer
notes: This is for the stock firmware. The advertisements of the pvvx and ATC firmwares are decoded without a profile.

match: {name: LYWSD03MMC}
endpoints:
  climate: {service: ebe0ccb0-7a0a-4b0c-8a1a-6ff2997da3a6, characteristic: ebe0ccc1-7a0a-4b0c-8a1a-6ff2997da3a6}

readings:
  - name: lywsd03mmc
    from: climate
    fields:
      - {name: temperature, at: 0, type: s16le, scale: 0.01, unit: °C}
      - {name: humidity, at: 2, unit: "%"}
      - {name: voltage, at: 3, type: u16le, scale: 0.001, unit: V}

tests:
  - device: {name: LYWSD03MMC, values: {climate: 66 08 30 A1 0B}}
    expect:
      - {reading: lywsd03mmc, hex: 66 08 30 A1 0B, shows: "temperature 21.5 °C, humidity 48 %, voltage 2.977 V"}
      - {reading: lywsd03mmc, hex: 0B FE 30 A1 0B, shows: "temperature -5.01 °C, humidity 48 %, voltage 2.977 V"}
