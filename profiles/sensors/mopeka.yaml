id: mopeka
name: Mopeka tank sensors
confidence: medium
sources: https://github.com/Bluetooth-Devices/mopeka-iot-ble at 2ba8e71
models: [Mopeka Pro Check, Mopeka Pro Check Universal, Mopeka Pro Plus, Mopeka Pro Check H2O, Mopeka TD40, Lippert BottleCheck]
notes:
  - The sensor times an echo, and does not know what is in the tank. So propane_level is right only for propane.
  - The H2O gives water_level, and the TD40 gives the distance through the air above the liquid.
left_out:
  - {models: Mopeka Pro-200, why: The source does not say what its echo passes through.}

match: {service: fee5, data: &packet {company: 0x0059, length: 10}}

readings:
  - name: mopeka
    advertised: *packet
    when: model in [3, 5, 6, 8, 9, 10, 11, 12]
    fields:
      - {name: model, hidden: true}
      # The speed of sound depends on the temperature, here as it is sent.
      - {name: t, at: 2, mask: 0x7f, hidden: true}
      - {name: quality, at: 4, mask: 0xc0, hidden: true}
      - {name: echo, at: 3, type: u16le, mask: 0x3fff, available: quality > 0, hidden: true}
      - name: propane_level
        when: model in [3, 6, 8, 9, 12]
        value: floor(echo * (0.573045 - 0.002822 * t - 0.00000535 * t * t))
        unit: mm
      - {name: water_level, when: model == 5, value: floor(echo * (0.600592 + 0.003124 * t - 0.00001368 * t * t)), unit: mm}
      - {name: distance, when: "model in [10, 11]", value: floor(echo * (0.153096 + 0.000327 * t - 0.000000294 * t * t)), unit: mm}
      - {name: echo_quality, value: quality, names: {0: none, 1: low, 2: medium, 3: high}}
      - {name: temperature, value: t - 40, unit: °C}
      - {name: battery_voltage, at: 1, mask: 0x7f, scale: 31.25, decimals: 0, unit: mV}

tests:
  - device: {service_uuids: fee5, manufacturer_data: {0x0059: 087043b6c3e0f509fae3}}
    advertises: propane_level 341 mm, echo_quality high, temperature 27 °C, battery_voltage 3500 mV
  - device: {service_uuids: fee5, manufacturer_data: {0x0059: 0872460030e0f509f0d8}}
    advertises: propane_level not available, echo_quality none, temperature 30 °C, battery_voltage 3563 mV
  - device: {service_uuids: fee5, manufacturer_data: {0x0059: 0a71407dd06a75108020}}
    advertises: distance 729 mm, echo_quality high, temperature 24 °C, battery_voltage 3531 mV
