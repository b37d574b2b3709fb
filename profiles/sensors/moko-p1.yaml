id: moko-p1
name: MOKO P1 proximity beacon
confidence: medium
sources: https://github.com/reelyactive/advlib-ble-manufacturers at 74b0e77 (mokotechnology.js)
models: MOKO P1

match: {data: &packet {company: 0x0a62, prefix: 02 15, length: 23}}

readings:
  - name: moko_p1
    advertised: *packet
    fields:
      - {name: motion, at: 2, mask: 0x01, boolean: true}
      - {name: opening, at: 2, mask: 0x08, boolean: true}
      - {name: battery_voltage, at: 16, type: u16be, unit: mV}

tests:
  - device: {manufacturer_data: {0x0a62: 02150900f15427e0304f16031e0d3a190e0a00000000b0}}
    advertises: motion true, opening true, battery_voltage 3594 mV
