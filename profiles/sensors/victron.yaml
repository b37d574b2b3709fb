id: victron
name: Victron Energy, with Instant Readout
confidence: medium
sources: https://github.com/keshavdv/victron-ble at c721522
models:
  [Victron SmartShunt, Victron BMV-712 Smart, Victron Smart Battery Sense, Victron SmartSolar MPPT,
   Victron BlueSolar MPPT, Victron Orion Smart, Victron Blue Smart Charger, Victron Smart BatteryProtect,
   Victron MultiPlus-II]
notes:
  - Turn on Instant Readout in the VictronConnect app, and give the key that it shows with --device-key.
  - A packet proves only the first byte of the key. A key that is mistyped further on gives an error for 98 packets in 100 or more, and wrong numbers for the rest.
  - The consumed charge is positive. Victron's app and the source show it with a minus sign.
left_out:
  - models: [Victron Phoenix Inverter, Victron Orion XS, Victron Lynx Smart BMS, Victron Smart Lithium, Victron Multi RS]
    why: Their records have not been described yet.

match: {data: {company: 0x02e1, prefix: "10"}}

# The fifth byte is the kind of record. Numbers are packed from the lowest bit up, and many end within a byte.
# A wrong key gives random bytes, so each check asks for what every real record has: ones in the spare bits of its last
# byte, a state near those that are known, and no number or alarm that the device could not have.
readings:
  - &victron
    name: victron_battery_monitor
    advertised: {company: 0x02e1, prefix: 10 00 00 00 02, mask: &kind FF 00 00 00 FF}
    header: {name: key_start, at: 7, hidden: true}
    encrypted: &cipher
      cipher: aes-ctr
      nonce: bytes 5 to 6
      key_check: byte 7
      check: spare == 3 and alarm_code < 0x400 and centivolts > -100 and (permille <= 1000 or permille == 0x3ff)
    fields:
      - {name: centivolts, at: 2, type: s16le, hidden: true}
      - &voltage {name: voltage, at: 2, type: s16le, not_available: 0x7fff, scale: 0.01, unit: V}
      - &current
        name: current
        at: 8
        type: u24le
        mask: 0xfffffc
        not_available: [0x1fffff, 0x3fffff]
        value: "raw < 0x200000 ? raw : raw - 0x400000"
        scale: 0.001
        unit: A
      - {name: state_of_charge, at: 13, type: u16le, mask: 0x3ff0, not_available: 0x3ff, scale: 0.1, max: 100, unit: "%"}
      - {name: consumed_charge, at: 11, type: u24le, mask: 0x0fffff, not_available: 0xfffff, scale: 0.1, unit: Ah}
      - {name: remaining_time, type: u16le, not_available: 0xffff, scale: 60, unit: s}
      - &input {name: input, at: 8, mask: 0x03, hidden: true}
      - &starter {<<: *voltage, name: starter_voltage, when: input == 0, at: 6}
      - {name: midpoint_voltage, when: input == 1, at: 6, type: u16le, not_available: 0xffff, scale: 0.01, unit: V}
      - &kelvin {name: temperature, when: input == 2, at: 6, type: u16le, not_available: 0xffff, scale: 0.01, offset: -273.15, unit: °C}
      - &alarm {name: alarm_code, at: 4, type: u16le}
      - {name: permille, at: 13, type: u16le, mask: 0x3ff0, hidden: true}
      - {name: spare, at: 14, mask: 0xc0, hidden: true}

  - <<: *victron
    name: victron_energy_meter
    advertised: {company: 0x02e1, prefix: 10 00 00 00 0D, mask: *kind}
    encrypted: {<<: *cipher, check: abs(purpose) < 32 and alarm_code < 0x400}
    fields: [{name: purpose, type: s16le, hidden: true}, *voltage, *current, *input, *starter, *kelvin, *alarm]

  - <<: *victron
    name: victron_solar_charger
    advertised: {company: 0x02e1, prefix: 10 00 00 00 01, mask: *kind}
    encrypted: {<<: *cipher, check: known_state == 1 and spare == 0x7f}
    fields:
      - &known_state {name: known_state, value: raw <= 11 or raw >= 244, hidden: true}
      - &state
        name: state
        not_available: 0xff
        names:
          {0: "off", 1: low_power, 2: fault, 3: bulk, 4: absorption, 5: float, 6: storage, 7: equalize, 9: inverting,
           11: power_supply, 245: starting, 246: repeated_absorption, 247: recondition, 248: battery_safe, 249: active,
           252: external_control}
      - *voltage
      - &tenths {name: current, at: 4, type: s16le, not_available: 0x7fff, scale: 0.1, unit: A}
      - {name: solar_power, at: 8, type: u16le, not_available: 0xffff, unit: W}
      - {name: energy_today, at: 6, type: u16le, not_available: 0xffff, scale: 0.01, unit: kWh}
      - {name: load_current, at: 10, type: u16le, mask: 0x01ff, not_available: 0x1ff, scale: 0.1, unit: A}
      - &error {name: error_code, at: 1, not_available: 0xff}
      - {name: spare, at: 11, mask: 0xfe, hidden: true}

  - <<: *victron
    name: victron_converter
    advertised: {company: 0x02e1, prefix: 10 00 00 00 04, mask: *kind}
    encrypted: &reasons {<<: *cipher, check: known_state == 1 and off_reasons < 0x100000}
    fields:
      - *known_state
      - *state
      - {name: input_voltage, at: 2, type: u16le, not_available: 0xffff, scale: 0.01, unit: V}
      - {<<: *voltage, name: output_voltage, at: 4}
      - *error
      - {name: off_reasons, at: 6, type: u32le, hidden: true}

  - <<: *victron
    name: victron_charger
    advertised: {company: 0x02e1, prefix: 10 00 00 00 08, mask: *kind}
    encrypted: {<<: *cipher, check: known_state == 1 and real_current_1 + real_current_2 + real_current_3 == 3}
    fields:
      - *known_state
      - *state
      - {name: voltage, at: 2, type: u16le, mask: 0x1fff, not_available: 0x1fff, scale: 0.01, unit: V}
      - {name: current, at: 3, type: u16le, mask: 0xffe0, not_available: 0x7ff, scale: 0.1, unit: A}
      - &degrees {name: temperature, at: 11, mask: 0x7f, not_available: 0x7f, offset: -40, unit: °C}
      - *error
      - &real_current {name: real_current_1, at: 3, type: u16le, mask: 0xffe0, value: raw <= 1050 or raw == 0x7ff, hidden: true}
      - {<<: *real_current, name: real_current_2, at: 6}
      - {<<: *real_current, name: real_current_3, at: 9}

  - <<: *victron
    name: victron_battery_protect
    advertised: {company: 0x02e1, prefix: 10 00 00 00 09, mask: *kind}
    encrypted: *reasons
    fields:
      - *known_state
      - *state
      - {<<: *voltage, name: input_voltage, at: 7}
      - {name: output_voltage, at: 9, type: u16le, not_available: 0xffff, scale: 0.01, unit: V}
      - {<<: *alarm, at: 3}
      - {<<: *error, at: 2}
      - {name: off_reasons, at: 11, type: u32le, hidden: true}

  - <<: *victron
    name: victron_vebus
    advertised: {company: 0x02e1, prefix: 10 00 00 00 0C, mask: *kind}
    encrypted: {<<: *cipher, check: known_state == 1 and spare == 3 and (centivolts <= 8000 or centivolts == 0x3fff)}
    fields:
      - *known_state
      - {name: centivolts, at: 4, type: u16le, mask: 0x3fff, hidden: true}
      - *state
      - {name: voltage, at: 4, type: u16le, mask: 0x3fff, not_available: 0x3fff, scale: 0.01, unit: V}
      - {<<: *tenths, at: 2}
      - &power
        name: input_power
        at: 6
        type: u24le
        mask: 0x07ffff
        not_available: 0x3ffff
        value: "raw < 0x40000 ? raw : raw - 0x80000"
        unit: W
      - {<<: *power, name: output_power, at: 8, mask: 0x3ffff8}
      - *degrees
      - {name: state_of_charge, at: 11, type: u16le, mask: 0x3f80, not_available: 0x7f, max: 100, unit: "%"}
      - *error
      - {name: spare, at: 12, mask: 0xc0, hidden: true}

tests:
  - device:
      key: aff4d0995b7d1e176c0c33ecb9e70dcd
      manufacturer_data: {0x02e1: 100289a302b040af925d09a4d89aa0128bdef48c6298a9}
    advertises: >-
      voltage 12.53 V, current 0 A, state_of_charge 50 %, consumed_charge 50 Ah, remaining_time not available,
      alarm_code 0
  - device:
      key: ffffffffffffffffffffffffffffffff
      manufacturer_data: {0x02e1: 100289a302bb01af129087600b9b97bc2c32867c8238da}
    advertises: "error: decryption failed: the key is wrong for this device, or the data is damaged"
  - device:
      key: 0da694539597f9cf6c613cde60d7bf05
      manufacturer_data: {0x02e1: 1000a4a3025f150d8dcbff517f30eb65e76b22a04ac4e1}
    advertises: >-
      voltage 12.22 V, current not available, state_of_charge not available, consumed_charge not available,
      remaining_time not available, temperature 22.5 °C, alarm_code 0
  - device: {key: aff4d0995b7d1e176c0c33ecb9e70dcd, manufacturer_data: {0x02e1: 100289a30d787fafde83ccec982199fd815286}}
    advertises: voltage 12.52 V, current 0 A, starter_voltage -0.01 V, alarm_code 0
  - device: {key: adeccb947395801a4dd45a2eaa44bf17, manufacturer_data: {0x02e1: 100242a0016207adceb37b605d7e0ee21b24df5c}}
    advertises: >-
      state absorption, voltage 13.88 V, current 1.4 A, solar_power 19 W, energy_today 0.03 kWh, load_current 0 A,
      error_code 0
  - device: {key: 64ba49f1a8562e45197a8e1fe50d7658, manufacturer_data: {0x02e1: 1000c0a304121d64ca8d442b90bbdf6a8cba}}
    advertises: state off, input_voltage 13.15 V, output_voltage not available, error_code 0
  - device: {key: c129cf8f75c3fe5a1655b481e205fb7d, manufacturer_data: {0x02e1: 100030a308f926c1b5170a0d2280335bf12d5ed083}}
    advertises: state storage, voltage 13.49 V, current 0.4 A, temperature 21 °C, error_code 0
  - device:
      key: fac570d66380b797a5b7543758be00e4
      manufacturer_data: {0x02e1: 1080b0a3093523fadedea38b1af8bcbde91ca8b6dbb60e}
    advertises: state active, input_voltage 13.07 V, output_voltage 13.07 V, alarm_code 0, error_code 0
  - device: {key: da3f5fa2860cb1cf86ba7a6d1d16b9dd, manufacturer_data: {0x02e1: 100380270ce1b2dabd34912a6ecec963899227a220}}
    advertises: >-
      state inverting, voltage 12.43 V, current -5.9 A, input_power 0 W, output_power 45 W, temperature 30 °C,
      state_of_charge not available, error_code 0
  # The first packet, with the last digit of its key mistyped.
  - device:
      key: aff4d0995b7d1e176c0c33ecb9e70dce
      manufacturer_data: {0x02e1: 100289a302b040af925d09a4d89aa0128bdef48c6298a9}
    advertises: "error: decryption failed: the key is wrong for this device, or the data is damaged"
