id: xiaomi-mibeacon
name: Xiaomi MiBeacon sensors
confidence: high
sources:
  - https://github.com/custom-components/ble_monitor at 5690220 (xiaomi.py)
  - https://github.com/Bluetooth-Devices/xiaomi-ble at 509f516 (devices.py, parser.py)
models:
  [Xiaomi LYWSDCGQ, Xiaomi LYWSD02, Xiaomi LYWSD02MMC, Xiaomi LYWSD03MMC, Xiaomi MJWSD05MMC, Xiaomi MJWSD06MMC,
   Xiaomi XMWSDJ04MMC, Xiaomi MBS17, Miaomiaoce MHO-C401, Miaomiaoce MHO-C303, Qingping CGDK2, Qingping CGDK3,
   Honeywell JQJCY01YM, Xiaomi Flower Care HHCCJCY01, Xiaomi RoPot HHCCPOT002, VegTrug GCLS002, Xiaomi MJYD02YL,
   Xiaomi RTCGQ02LM, Xiaomi MUE4094RT, Xiaomi XMPIRO2SXS, Xiaomi XMOSB01XS, Linptech HS1BB, Linptech ES3,
   Xiaomi MCCGQ02HL, Linptech MS1BB, Xiaomi SJWS01LM, Linptech RS1BB, Honeywell JTYJGD03MI, Xiaomi XMWXKG01LM,
   PTX wireless switch, Yeelight YLAI003, Xiaomi Body Composition Scale S400, Xiaomi Smart Scale S200, Yanmi ESM787,
   Linptech KS2BB, Linptech ES5BB, Linptech PS1BB, PTX F1 with a display, Xiaomi Smart Pillow MJZNZ018H,
   Miaomiaoce MMC-W505, Miaomiaoce MMC-T201-1]
notes:
  - Most models encrypt their values once they are bound to the Mi Home app. Give the bind key with --device-key.
  - Each packet has one or two values, and some models send each only every ten minutes. A watch collects them.
  - Qingping's CGG1, CGG3, CGC1, CGD1, CGH1 and CGPR1 are read here too when they are set to work with Mi Home.
  - The MMC-T201-1 gives the temperatures of its two sensors. Neither is the body's, which its app works out by a formula that is not known.
  - The buttons of the KS2BB and the PTX F1 are not read.
left_out:
  - models: [Yeelight YLKG07YL, Yeelight YLKG08YL, Linptech K9B]
    why: They use the older encryption of MiBeacon 2 and 3, which cannot show that a key is right.
  - models: [Xiaomi door locks, Xiaomi toothbrushes, Xiaomi kettles, Xiaomi Magic Cube, Yeelight remote controls]
    why: Their records have not been described yet.

# The first byte says that the packet has records, and is not for a mesh.
match: {data: &packet {service: fe95, prefix: "40", mask: C0}}

readings:
  - &mibeacon
    name: mibeacon_climate
    advertised: *packet
    when: >-
      product in [0x01aa, 0x045b, 0x16e4, 0x2542, 0x055b, 0x2832, 0x4c47, 0x55b5, 0x5bea, 0x1203, 0x5db1, 0x0387, 0x06d3,
      0x0347, 0x0b48, 0x5808, 0x066f, 0x4f59, 0x0c3c, 0x0576, 0x02df, 0x78db, 0x520b, 0x64c5]
    header:
      - {name: product, at: 2, type: u16le, hidden: true}
      - {name: control, at: 0, hidden: true}
      - {name: counter, at: 4}
      - {name: address_start, when: "bitand(control, 0x10) != 0", follows: true, type: u24le, hidden: true}
      - {name: address_end, when: "bitand(control, 0x10) != 0", follows: true, type: u24le, hidden: true}
      - {name: capability, when: "bitand(control, 0x20) != 0", follows: true, hidden: true}
      - {name: io_capability, when: "bitand(capability, 0x20) != 0", follows: true, hidden: true}
    encrypted:
      when: bitand(control, 0x08) != 0
      cipher: aes-ccm
      nonce: [reversed_address, bytes 2 to 4, bytes -7 to -5]
      associated: "11"
      trailer: 7
    records:
      id_type: u16le
      kinds:
        - &battery {id: [0x100a, 0x4803, 0x4c03, 0x5003, 0x5403], fields: {name: battery, max: 100, unit: "%"}}
        - &temperature {id: 0x1004, length: 2, fields: {name: temperature, type: s16le, scale: 0.1, unit: °C}}
        - {id: 0x1006, length: 2, fields: {name: humidity, type: u16le, scale: 0.1, max: 100, unit: "%"}}
        - id: 0x100d
          length: 4
          fields:
            - {name: temperature, type: s16le, scale: 0.1, unit: °C}
            - {name: humidity, at: 2, type: u16le, scale: 0.1, max: 100, unit: "%"}
        - {id: [0x4801, 0x4c01], length: 4, fields: {name: temperature, type: f32le, decimals: 2, unit: °C}}
        - {id: [0x4802, 0x4c02, 0x6012], length: 1, fields: {name: humidity, max: 100, unit: "%"}}
        - {id: [0x4808, 0x4c08], length: 4, fields: {name: humidity, type: f32le, decimals: 2, max: 100, unit: "%"}}
        - {id: 0x1010, length: 2, fields: {name: formaldehyde, type: u16le, scale: 0.01, unit: mg/m³}}
        # No packet shows how this one gives a frost.
        - {id: 0x605d, length: 1, fields: {name: temperature, available: raw < 0x80, unit: °C}}

  - <<: *mibeacon
    name: mibeacon_thermometer
    when: product in [0x0391, 0x00db]
    records:
      id_type: u16le
      kinds:
        - *battery
        - {id: 0x000a, length: 2, fields: &body {name: temperature, type: s16le, not_available: 0, scale: 0.01, unit: °C}}
        - id: 0x2000
          length: 5
          fields:
            - {<<: *body, name: temperature_probe_1}
            - {<<: *body, name: temperature_probe_2, at: 2}
            - {name: battery, at: 4, max: 100, unit: "%"}

  - <<: *mibeacon
    name: mibeacon_plant
    when: product in [0x0098, 0x015d, 0x03bc]
    records:
      id_type: u16le
      kinds:
        - *battery
        - *temperature
        - {id: 0x1007, length: 3, fields: {name: illuminance, type: u24le, unit: lx}}
        - {id: 0x1008, length: 1, fields: {name: moisture, max: 100, unit: "%"}}
        - {id: 0x1009, length: 2, fields: {name: conductivity, type: u16le, unit: µS/cm}}

  - <<: *mibeacon
    name: mibeacon_motion
    when: product in [0x07f6, 0x0a8d, 0x0a83, 0x03dd, 0x2aeb, 0x3531, 0x4683, 0x50fb, 0x6a0f]
    records:
      id_type: u16le
      kinds:
        - *battery
        - {id: 0x0003, length: 1, fields: {name: motion, boolean: true, event: true}}
        - id: 0x000f
          length: 3
          fields:
            - &moved {name: motion, value: 1, boolean: true, event: true}
            # Only the CGPR1 measures the light. The others send one number for dark, and another for light.
            - {name: illuminance, when: product == 0x0a83, type: u24le, unit: lx}
            - {name: light, when: product != 0x0a83, type: u24le, value: raw >= 100, boolean: true}
        - {id: 0x4a08, length: 4, fields: [*moved, &lux {name: illuminance, type: f32le, decimals: 2, unit: lx}]}
        - {id: 0x4805, length: 4, fields: *lux}
        - &light {id: 0x1018, length: 1, fields: {name: light, boolean: true}}
        - {id: 0x1017, length: 4, fields: {name: time_without_motion, type: u32le, unit: s}}
        - {id: 0x4818, length: 2, fields: {name: time_without_motion, type: u16le, unit: s}}
        - id: 0x484e
          length: 1
          fields:
            # The sources disagree on what the XMOSB01XS means by more than 1.
            - {name: occupancy, when: product == 0x4683, available: raw <= 1, boolean: true}
            - {name: occupancy, when: "product in [0x50fb, 0x6a0f]", boolean: true}

  - <<: *mibeacon
    name: mibeacon_seat
    when: product in [0x3f4c, 0x20db]
    records:
      id_type: u16le
      kinds:
        - *battery
        - {id: 0x483c, length: 1, fields: {name: occupancy, boolean: true}}
        - {id: 0x483d, length: 4, fields: {name: time_occupied, type: u32le, unit: s}}
        - id: 0x5a16
          length: 1
          fields:
            - {name: code, hidden: true}
            - {name: occupancy, when: "code in [1, 2]", value: code == 1, boolean: true}
            - {name: button, when: code == 3, value: code, names: {3: double_press}, event: true}

  - <<: *mibeacon
    name: mibeacon_door
    when: product in [0x098b, 0x03d6, 0x1889]
    records:
      id_type: u16le
      kinds:
        - *battery
        - *light
        # 0 is open, 1 closed, 2 left open, and 3 says that the sensor was reset.
        - {id: 0x1019, length: 1, fields: {name: opening, available: raw <= 2, value: raw != 1, boolean: true}}
        - {id: [0x4804, 0x4a12], length: 1, fields: {name: opening, available: "raw in [1, 2]", value: raw == 1, boolean: true}}

  - <<: *mibeacon
    name: mibeacon_leak
    when: product in [0x0863, 0x3f0f]
    records:
      id_type: u16le
      kinds:
        - *battery
        - {id: [0x1014, 0x4806], length: 1, fields: {name: wet, boolean: true}}
        - &button
          id: 0x1001
          length: 3
          fields: {name: button, at: 2, names: {0: press, 1: double_press, 2: long_press}, event: true}

  - <<: *mibeacon
    name: mibeacon_smoke
    when: product == 0x0997
    records:
      id_type: u16le
      kinds: [*battery, *button, {id: 0x1015, length: 1, fields: {name: smoke, boolean: true}}]

  - <<: *mibeacon
    name: mibeacon_button
    when: product in [0x07bf, 0x2387, 0x38bb]
    records:
      id_type: u16le
      kinds:
        - *battery
        - *button
        - {id: [0x4a0c, 0x4e0c], fields: {name: button, value: 1, names: {1: press}, event: true}}
        - {id: [0x4a0d, 0x4e0d], fields: {name: button, value: 1, names: {1: double_press}, event: true}}
        - {id: [0x4a0e, 0x4e0e], fields: {name: button, value: 1, names: {1: long_press}, event: true}}

  - <<: *mibeacon
    name: mibeacon_scale
    when: product in [0x30d9, 0x3bd5, 0x48cf, 0x45c9, 0x4c04, 0x4dcb]
    records:
      id_type: u16le
      kinds:
        - id: 0x6e16
          length: 9
          fields:
            # Zero stands for a value that this packet does not have.
            - {name: tenths, at: 1, type: u32le, mask: 0x000007ff, hidden: true}
            - {name: pulse, at: 1, type: u32le, mask: 0x0003f800, hidden: true}
            - {name: ohms, at: 1, type: u32le, mask: 0xfffc0000, scale: 0.1, hidden: true}
            - {name: weight, when: tenths > 0, value: tenths, scale: 0.1, unit: kg}
            - {name: heart_rate, when: pulse > 0 and pulse < 127, value: pulse + 50, unit: bpm}
            # A packet with no weight has the impedance at another frequency.
            - {name: impedance, when: tenths > 0 and ohms > 0, value: ohms, unit: Ω}
            - {name: user_id, when: tenths > 0}
        - id: 0x4e16
          length: 9
          fields:
            - {name: hundredths, at: 1, type: u32le, hidden: true}
            - {name: weight, when: hundredths > 0, value: hundredths, scale: 0.01, unit: kg}
            - {name: user_id, when: hundredths > 0}

tests:
  - device: {service_data: {fe95: 5020aa01da219335342d580d1004fe004802}}
    advertises: counter 218, temperature 25.4 °C, humidity 58.4 %
  - device:
      address: "A4:C1:38:02:83:F4"
      key: e9ea895fac7cca6d30532432a516f3a8
      service_data: {fe95: 58585b0550f4830238c1a495ef58763c26000097e2abb5}
    advertises: counter 80, humidity 46.7 %
  - device:
      address: "A4:C1:38:02:83:F4"
      key: a3bfe9853dd85a620debe3620caaa351
      service_data: {fe95: 58585b0550f4830238c1a495ef58763c26000097e2abb5}
    advertises: "error: decryption failed: the key is wrong for this device, or the data is damaged"
  - device:
      address: "2C:11:65:25:70:04"
      key: b2cf9a553d53571b5657defd582d676e
      service_data: {fe95: 48590312a41b776e7c96add7000000f2bf545b}
    advertises: counter 164, humidity 45 %
  - device: {service_data: {fe95: 7120980012f34f6b8d7cc40d041002c400}}
    advertises: counter 18, temperature 19.6 °C
  - device: {service_data: {fe95: 4030dd032403000101}}
    advertises: counter 36, motion true
  - device:
      address: "A4:C1:38:05:8E:E9"
      key: 7475a4a77584401780ffc3ee62dd353c
      service_data: {fe95: 4859eb2ac2fce02ca0b43af2380000a2d9f05f}
    advertises: counter 194, motion true, illuminance 228 lx
  - device:
      address: "A4:C1:38:C7:C3:76"
      key: b26295a7a08fbac306c8706ade7f0fe4
      service_data: {fe95: 5859fb50da76c3c738c1a4aabc4c16000000c60c1646}
    advertises: counter 218, occupancy true
  - device:
      address: "A4:C1:38:66:E5:67"
      key: 0fdcc30fe9289254876b5ef7c11ef1f0
      service_data: {fe95: 585989189a67e56638c1a49dd97af3260000c8a60bd5}
    advertises: counter 154, opening true
  - device:
      address: "54:EF:44:E0:27:BC"
      key: 255e6cabb39b2eddd0de992b9fee2bf2
      service_data: {fe95: 5859630808bc27e044ef54f58fe704000000fc69d15c}
    advertises: counter 8, wet true
  - device:
      address: "54:EF:44:E3:9C:BC"
      key: 5b51a7c91cde6707c9ef18dfda143a58
      service_data: {fe95: 5859970966bc9ce344ef5401081205000000715ebe90}
    advertises: counter 102, smoke true
  - device:
      address: "18:C2:3C:2A:69:0D"
      key: c533a5ab361b0a24de4d21d1d9a3d8a1
      service_data: {fe95: 58598723010d692a3cc218f397dd09000079826b9d}
    advertises: counter 1, button double_press
  - device:
      address: "8C:D0:B2:F6:BE:EF"
      key: 0728974d657a4b60964c1b1677f35f7c
      service_data: {fe95: 4859d53b0abc078ff2348c844138e930220000009e538599}
    advertises: counter 10, weight 69.9 kg, heart_rate 92 bpm, impedance 543.2 Ω, user_id 1
  - device: {service_data: {fe95: 50449e0642918aeb441fd7060005ffffffff00}}
    advertises: nothing
  - device: {service_data: {fe95: 7022db006fc16fddf9810009002005c60d630d51}}
    advertises: counter 111, temperature_probe_1 35.26 °C, temperature_probe_2 34.27 °C, battery 81 %
  - device: {service_data: {fe95: 702291030fdbab531824d0090a0002750d07}}
    advertises: "counter 15, temperature 34.45 °C; error: the last record is cut short"
  - device: {service_data: {fe95: 5059db780df4f80238c1a40d1004eb00e701}}
    advertises: counter 13, temperature 23.5 °C, humidity 48.7 %
  - device:
      address: "11:22:33:44:55:66"
      key: 00112233445566778899aabbccddeeff
      service_data: {fe95: 5859c56433665544332211997b546b0c01009089c35a}
    advertises: counter 51, temperature 25 °C
  - device:
      address: "11:22:33:44:55:66"
      key: 00112233445566778899aabbccddeeff
      service_data: {fe95: 5859c56433665544332211d67b54550c01001d8f98bb}
    advertises: counter 51, humidity 39 %
  - device:
      address: "A4:C1:38:A1:FE:E6"
      key: 8bdff7d0f70fa7f5c68f42157b5fd65b
      service_data: {fe95: 48590b52b3c1b85c50f35c570900004a9ed6b8}
    advertises: counter 179, temperature 26.2 °C
  - device:
      address: "CC:B5:D1:D6:37:7B"
      key: 13f072b8c8469f54ac2c333ee746d771
      service_data: {fe95: 5859db20177b37d6d1b5cc86f2d4ce0200002b6ba459}
    advertises: counter 23, occupancy false
  - device:
      address: "CC:B5:D1:D6:37:7B"
      key: 13f072b8c8469f54ac2c333ee746d771
      service_data: {fe95: 5859db20b57b37d6d1b5cceeac2cf2030000af66e6b0}
    advertises: counter 181, button double_press
  - device:
      address: "CC:B5:D1:D6:37:7B"
      key: 13f072b8c8469f54ac2c333ee746d771
      service_data: {fe95: 5859db200a7b37d6d1b5cce79fcf95020000a0e4f773}
    advertises: counter 10, battery 76 %
  - device:
      address: "A4:C1:38:0F:D6:9B"
      key: 9b4441bc2505db3c3484bae6b7631b34
      service_data: {fe95: 48594c3f21f4957fb405c9cf040000d8252537}
    advertises: counter 33, time_occupied 7800 s
  - device:
      address: "E8:B5:27:74:91:EE"
      key: 068a081b4e5aa7295ebf263585adf4f1
      service_data: {fe95: 58590f6a11ee917427b5e83567ac0e1c0000f681b610}
    advertises: counter 17, occupancy true
  - device:
      address: "D0:7B:6F:27:D7:29"
      key: 653b1b10e1cb35e4ac5e60fa45f3bf29
      service_data: {fe95: 4859044c019a80a275939010f0abc4fadc0600003d29c044}
    advertises: counter 1, weight 62.25 kg, user_id 1
