id: inkbird-ith
name: Inkbird ITH thermometers and IAM-T2 air monitor
confidence: medium
sources: https://github.com/Bluetooth-Devices/inkbird-ble at 782c1e6
models: [Inkbird ITH-11-B, Inkbird ITH-13-B, Inkbird ITH-21-B, Inkbird IBS-P02B, Inkbird IAM-T2]
left_out:
  - models: [Inkbird IAM-T1, Inkbird IHT-2PB, Inkbird INT-11P-B]
    why: They advertise no values, and their characteristics have not been described yet.

match:
  - name: [ITH-11-B, ITH-13-B, ITH-21-B, IBS-P02B]
  - {service: fff0, data: {company: 0x2449, length: 16}}
  - data: &air {company: 0x3254, prefix: 00 62, length: 15}

readings:
  - name: inkbird_ith
    advertised: {any_company: true, length: 18}
    fields:
      - {name: tenths, at: 8, type: u16le, hidden: true}
      - {name: percent, at: 10, hidden: true}
      # These send a damaged packet now and then, which shows in an impossible humidity or battery level.
      - {name: sound, value: tenths <= 1000 and percent <= 100, hidden: true}
      - {name: temperature, at: 6, type: s16le, available: sound, scale: 0.1, unit: °C}
      - {name: humidity, when: tenths != 0, available: sound, value: tenths, scale: 0.1, unit: "%"}
      - {name: battery, available: sound, value: percent, unit: "%"}
  - name: inkbird_iam_t2
    advertised: *air
    fields:
      - {name: fahrenheit, at: 7, mask: 0x02, hidden: true}
      - {name: temperature, at: 8, type: s16be, value: "fahrenheit == 1 ? (raw - 320) / 18 : raw / 10", decimals: 2, unit: °C}
      - {name: humidity, at: 10, type: u16be, scale: 0.1, max: 100, unit: "%"}
      - {name: co2, at: 12, type: u16be, max: 40000, unit: ppm}

tests:
  - device: {name: ITH-21-B, manufacturer_data: {0x2449: 07110098d80013026401900400000000}}
    advertises: temperature 21.6 °C, humidity 53.1 %, battery 100 %
  - device: {name: ITH-11-B, manufacturer_data: {0x2449: 0812005efeff48036400640800000000}}
    advertises: temperature -0.2 °C, humidity 84 %, battery 100 %
  - device: {service_uuids: fff0, manufacturer_data: {0x2449: 111800656e0100005f00000100000000}}
    advertises: temperature 36.6 °C, battery 95 %
  - device: {manufacturer_data: {0x3254: 006200a13e29bed4011701ee025391}}
    advertises: temperature 27.9 °C, humidity 49.4 %, co2 595 ppm
  # The first packet, changed to an impossible battery level.
  - device: {name: ITH-21-B, manufacturer_data: {0x2449: 07110098d8001302ff01900400000000}}
    advertises: temperature not available, humidity not available, battery not available
