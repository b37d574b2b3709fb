id: moko
name: MOKO climate and distance beacons
confidence: medium
sources:
  - https://github.com/BeaconX-Pro/01-Android-Nordic-SDK at 2336279 (BeaconXInfoParseableImpl.java, BeaconXParser.java)
  - https://github.com/reelyactive/advlib-ble-manufacturers at 74b0e77 (nordicsemiconductor.js)
models: [MOKO H4, MOKO BeaconX Pro, MOKO ToF]
notes:
  - Set one of a BeaconX Pro's slots to send temperature and humidity. Acceleration is not read.
  - The tests have the sources' examples, which may not have come from real devices.

match:
  - data: &short {service: feab, prefix: "70", length: 7}
  - data: &long {service: feab, prefix: "70", length: 16}
  - data: &info {service: feab, prefix: "40", length: 15}
  - data: &distance {company: 0x0059, prefix: 07 6C, length: 15}

readings:
  - name: moko_climate
    advertised: [*short, *long]
    fields:
      - {name: temperature, at: 3, type: s16be, scale: 0.1, min: -40, max: 125, unit: °C}
      - {name: humidity, at: 5, type: u16be, scale: 0.1, max: 100, unit: "%"}
      - {name: battery_voltage, when: length == 16, at: 7, type: u16be, unit: mV}
  - name: moko_info
    advertised: *info
    fields: {name: battery_voltage, at: 3, type: u16be, unit: mV}
  - name: moko_tof
    advertised: *distance
    when: kind == 1
    fields:
      - {name: kind, at: 11, hidden: true}
      - {name: distance, at: 7, type: u16le, not_available: 0xffff, unit: mm}
      - {name: battery_voltage, at: 2, type: u16le, unit: mV}

tests:
  - device: {service_data: {feab: 700b1000fb02f5}}
    advertises: temperature 25.1 °C, humidity 75.7 %
  - device: {service_data: {feab: 40000a0d0d0001ff02030405063001}}
    advertises: 3341 mV
  - device: {manufacturer_data: {0x0059: 076ce40cffffffd204ffff01d318ff}}
    advertises: distance 1234 mm, battery_voltage 3300 mV
