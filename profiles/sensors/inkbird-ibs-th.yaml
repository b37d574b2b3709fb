id: inkbird-ibs-th
name: Inkbird IBS-TH thermometers
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/inkbird-ble at 782c1e6
  - https://github.com/custom-components/ble_monitor at 5690220 (inkbird.py)
models: [Inkbird IBS-TH1, Inkbird IBS-TH2, Inkbird IBS-P01B]

match: {name: [sps, tps]}

readings:
  - name: inkbird_ibs_th
    # The company id is the temperature.
    advertised: {any_company: true, length: 9}
    when: probe in [0, 1, 3]
    fields:
      - {name: probe, at: 4, hidden: true}
      - {name: hundredths, at: 2, type: u16le, hidden: true}
      - {name: percent, at: 7, hidden: true}
      # These send a damaged packet now and then, which shows in an impossible humidity or battery level.
      - {name: sound, value: hundredths <= 10000 and percent <= 100, hidden: true}
      - {name: temperature, type: s16le, available: sound, scale: 0.01, unit: °C}
      - {name: humidity, when: hundredths != 0, available: sound, value: hundredths, scale: 0.01, unit: "%"}
      - {name: external_probe, value: probe != 0, boolean: true}
      - {name: battery, available: sound, value: percent, unit: "%"}

tests:
  - device: {name: sps, manufacturer_data: {0x089c: f41000ba4e6408}}
    advertises: temperature 22.04 °C, humidity 43.4 %, external_probe false, battery 100 %
  - device: {name: sps, manufacturer_data: {0x0a3b: f815018cbc6408}}
    advertises: temperature 26.19 °C, humidity 56.24 %, external_probe true, battery 100 %
  - device: {name: tps, manufacturer_data: {0xf89e: 000000bcbc6406}}
    advertises: temperature -18.9 °C, external_probe false, battery 100 %
  - device: {name: tps, manufacturer_data: {0x0898: 00000007bc0008, 0x08c0: "00000026710008"}}
    advertises: "error: the system holds several of this device's packets, and does not say which is the newest"
  # The first packet, changed to an impossible humidity.
  - device: {name: sps, manufacturer_data: {0x089c: ffff00ba4e6408}}
    advertises: temperature not available, humidity not available, external_probe false, battery not available
