id: thermopro-tempspike
name: ThermoPro TempSpike meat thermometers
confidence: medium
sources: https://github.com/Bluetooth-Devices/thermopro-ble at 205358c
models: [ThermoPro TP960, ThermoPro TP962, ThermoPro TP970, ThermoPro TP972]
notes: Each probe gives the temperature at its tip, and that of the air at its handle.

match: {name: [TP96*, TP97*]}

# The company id is the probe's number, and half of a temperature.
readings:
  - name: tempspike_1
    advertised: [{any_company: true, prefix: "00", length: 7}, {any_company: true, prefix: "00", length: 13}]
    fields:
      - &tip {name: temperature_probe_1, at: 1, type: u16le, offset: -30, unit: °C}
      - &air {name: ambient_temperature_probe_1, at: 5, type: u16le, offset: -30, unit: °C}
      - &battery {name: battery_voltage_probe_1, at: 3, type: u16le, unit: mV}
  - name: tempspike_2
    advertised: [{any_company: true, prefix: "01", length: 7}, {any_company: true, prefix: "01", length: 13}]
    fields:
      - {<<: *tip, name: temperature_probe_2}
      - {<<: *air, name: ambient_temperature_probe_2}
      - &battery_2 {<<: *battery, name: battery_voltage_probe_2}
  # These temperatures are in degrees Fahrenheit, plus 54.
  - name: tempspike_pro_1
    advertised: {any_company: true, prefix: "00", length: 23}
    fields:
      - &pro_tip {name: temperature_probe_1, at: 5, type: f32le, value: (raw - 86) / 1.8, decimals: 1, unit: °C}
      - &pro_air {name: ambient_temperature_probe_1, at: 1, type: u16le, value: (raw - 86) / 1.8, decimals: 1, unit: °C}
      - *battery
  - name: tempspike_pro_2
    advertised: {any_company: true, prefix: "01", length: 23}
    fields:
      - {<<: *pro_tip, name: temperature_probe_2}
      - {<<: *pro_air, name: ambient_temperature_probe_2}
      - *battery_2

tests:
  - device: {name: TP962R (0000), manufacturer_data: {0x4300: 00170a4300, 0x3701: 003b0b3700}}
    advertises:
      - temperature_probe_1 37 °C, ambient_temperature_probe_1 37 °C, battery_voltage_probe_1 2583 mV
      - temperature_probe_2 25 °C, ambient_temperature_probe_2 25 °C, battery_voltage_probe_2 2875 mV
  - device: {name: TP972S, manufacturer_data: {0x7200: 006a0a33d3b8420040ae426606ae426c54737744f8}}
    advertises: temperature_probe_1 3.6 °C, ambient_temperature_probe_1 15.6 °C, battery_voltage_probe_1 2666 mV
