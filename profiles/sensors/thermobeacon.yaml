id: thermobeacon
name: ThermoBeacon and Brifit thermometers
confidence: medium
sources: https://github.com/custom-components/ble_monitor at 5690220 (thermobeacon.py)
models: [ThermoBeacon Smart Hygrometer, ThermoBeacon Mini Hygrometer, Brifit T201]
notes: Every other packet of a ThermoBeacon has its highest and lowest values, and gives nothing.

match:
  - {service: fff0, data: &a {company: 0x0010, length: 18}}
  - {service: fff0, data: &b {company: 0x0011, length: 18}}
  - {service: fff0, data: &c {company: 0x0015, length: 18}}
  - {service: fff0, data: &d {company: 0x0018, length: 18}}
  - {service: fff0, data: &e {company: 0x001b, length: 18}}
  - data: &t201 {company: 0xaa55, prefix: 01 01, length: 17}

readings:
  - name: thermobeacon
    advertised: [*a, *b, *c, *d, *e]
    fields:
      - {name: temperature, at: 10, type: s16le, scale: 0.0625, decimals: 2, unit: °C}
      - {name: humidity, at: 12, type: u16le, scale: 0.0625, decimals: 2, max: 100, unit: "%"}
      - {name: battery_voltage, at: 8, type: u16le, unit: mV}
  - name: brifit_t201
    advertised: *t201
    fields:
      - {name: temperature, at: 10, type: s16be, scale: 0.01, unit: °C}
      - {name: humidity, at: 12, type: u16be, scale: 0.01, max: 100, unit: "%"}
      - {name: battery, at: 14, max: 100, unit: "%"}
      - {name: battery_voltage, at: 8, type: u16be, scale: 10, unit: mV}

tests:
  - device: {service_uuids: fff0, manufacturer_data: {0x0011: 00002716000088063c0c8f01a103b9d70300}}
    advertises: temperature 24.94 °C, humidity 58.06 %, battery_voltage 3132 mV
  - device: {name: T201, manufacturer_data: {0xaa55: 0101a4c13874b08501070a1d10f0640001}}
    advertises: temperature 25.89 °C, humidity 43.36 %, battery 100 %, battery_voltage 2630 mV
