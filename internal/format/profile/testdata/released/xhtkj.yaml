id: xhtkj
name: XHTKJ (醉清风, 谜姬)
confidence: medium
sources:
  - https://github.com/Hatori-Kanon/agent-based-multi-device-control (backends/xhtkj/protocol.ts)
  - https://github.com/zzz-0xff/miji-calc-x
  - https://github.com/buttplugio/docs.buttplug.io/issues/25
  - https://github.com/buttplugio/buttplug (protocol mizzzee-v3, at 8ecb259)
  - https://github.com/FunnySaltyFish/aitoy_client (MiscGattProtocols.kt)
notes:
  - Assume that it holds its level until it is stopped, even out of range.
  - The usable range starts at 30% of the raw one (40% for products 1 and 3, 20% for product 4), so 20% is usually 44% of the raw range.
  - An unknown product, or a device that has no PnP ID, gets the general layout with one output.
  - Sources disagree on how to stop, so the stop frames hold each source's sequence. Three write a zero level as 3C 00, as here, and one as 00 00.
  - The layouts for heat, impact and electrical products have one source. Two sources write a mode as here, and one as 03 12 F4 n.
  - Devices of these brands with the service DDDD, FFE0, AE30 or FEE0 speak other protocols, and are left out.

match:
  - service: d34e
  - name: XHTKJ
endpoints:
  control: {service: ff10, characteristic: ff12, response: true}
  pnp_id: {service: 180a, characteristic: 2a50}
product: {from: pnp_id, at: 3, type: u16le, optional: true}
keepalive: 200ms
gap: 100ms
startup:
  - 03 12 F6 00*17
  - &clear_queue 03 12 F0 07 00*16

outputs:
  - &primary
    name: primary
    class: body
    steps: 1000
    # Ten bits of level, lifted above the product's floor in tenths, over six fixed bits.
    value: &strength >-
      level == 0 ? 60 :
      floor(1023 * (10 * level + (product_id == 4 ? 2 : product_id in [1, 3] ? 4 : 3) * (1000 - level)) / 10000) * 64 + 60
    send: 0312F3 00FC 00FE 4001 {primary as u16le} 00FC 00FE 4001 {primary as u16le} 00
  - &modes
    name: modes
    class: hazard
    modes: 10
    send: 03 12 {mode} 00*17
    off: [&end_mode 03 12 00*18, *clear_queue]
    keepalive: 0
    note: Built-in patterns. They carry no level, so the cap does not bound them.
stop:
  - *end_mode
  - *clear_queue
  - &end_f4_mode 03 12 F4 00*17
  - 0312F3 00FC 00FE 4001 3C00 00FC 00FE 4001 3C00 00

variants:
  - models: Products with a heater
    capability: heat
    when: bitshr(product_id, 12) == 1 or product_id in [1, 2, 29, 71]
    outputs:
      - <<: *primary
        send: 0312F3 {heat as u16le} 00*6 00FC 00FE 4001 {primary as u16le} 00
      - {name: heat, class: hazard, steps: 1000, shares: primary, value: floor(1023 * level / 1000) * 64 + 60}
      - *modes
    stop: [*end_mode, *clear_queue, *end_f4_mode, 0312F3 3C00 00*6 00FC 00FE 4001 3C00 00]

  - models: Products with an electrical output
    capability: electrical
    when: bitshr(product_id, 12) == 3 or product_id in [87, 107]
    outputs:
      - &primary_beside_electrical
        <<: *primary
        send: 0312F3 00FC 4000 {primary as u16le} 0000 40FA 00FE 0019 3F00 00
      - &electrical
        name: electrical
        class: hazard
        shares: primary
        undrivable: true
        note: Its encoding is not understood, so every frame holds it off.
      - *modes
    stop: &electrical_stop [*end_mode, *clear_queue, *end_f4_mode, 0312F3 00FC 4000 3C00 0000 40FA 00FE 0019 3F00 00]

  - models: Product 4, whose impact output is encoded like the electrical one
    capability: impact
    when: product_id == 4
    outputs: [*primary_beside_electrical, {<<: *electrical, name: impact}, *modes]
    stop: *electrical_stop

  - models: Products with an impact output
    capability: impact
    when: bitshr(product_id, 12) == 4 or product_id in [3, 94, 123]
    outputs:
      - <<: *primary
        send: 0312F3 00FC 4000 {primary as u16le} 0000 00FC 4000 {impact as u16le} 0000 00
      - name: impact
        class: hazard
        steps: 1000
        shares: primary
        value: "level == 0 ? 63 : floor(1023 * (3000 + 4 * level) / 10000) * 64 + 63"
      - *modes
    stop: [*end_mode, *clear_queue, *end_f4_mode, 0312F3 00FC 4000 3C00 0000 00FC 4000 3F00 0000 00]

  - models: Products with two motors
    capability: vibration
    when: bitshr(product_id, 12) == 2 or product_id == 2153
    outputs:
      - <<: *primary
        send: 0312F3 00FC 00FE 4001 {primary as u16le} 00FC 00FE 4001 {secondary as u16le} 00
      - {name: secondary, class: body, steps: 1000, shares: primary, value: *strength}
      - *modes

  - models: Every other product
    capability: generic

tests:
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 0A 00 00 01}}
    capability: generic
    expect:
      - {percent: 20, sends: 0312F300FC00FE4001BC7000FC00FE4001BC7000}
      - {percent: 100, sends: 0312F300FC00FE4001FCFF00FC00FE4001FCFF00}
      - {percent: 1, sends: 0312F300FC00FE4001BC4E00FC00FE4001BC4E00}
      - {percent: 0, sends: 0312F300FC00FE40013C0000FC00FE40013C0000}
      - {mode: 10, sends: 03120A 00*17}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 69 08 00 01}}
    capability: vibration
    expect:
      - {percent: 20, sends: 0312F300FC00FE4001BC7000FC00FE40013C0000}
      - {percent: 20, secondary: 50, sends: 0312F300FC00FE4001BC7000FC00FE40013CA600}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 01 20 00 01}}
    capability: vibration
    expect:
      - {percent: 0, secondary: 100, sends: 0312F300FC00FE40013C0000FC00FE4001FCFF00}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 01 00 00 01}}
    capability: heat
    expect:
      - {percent: 20, sends: 0312F33C0000000000000000FC00FE4001FC8400}
      - {percent: 20, secondary: 50, sends: 0312F3FC7F00000000000000FC00FE4001FC8400}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 05 10 00 01}}
    capability: heat
    expect:
      - {percent: 20, secondary: 100, sends: 0312F3FCFF00000000000000FC00FE4001BC7000}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 57 00 00 01}}
    capability: electrical
    expect:
      - {percent: 20, sends: 0312F300FC4000BC70000040FA00FE00193F0000}
      - {percent: 20, secondary: 0, sends: 0312F300FC4000BC70000040FA00FE00193F0000}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 04 00 00 01}}
    capability: impact
    expect:
      - {percent: 20, sends: 0312F300FC40003C5C000040FA00FE00193F0000}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 03 00 00 01}}
    capability: impact
    expect:
      - {percent: 20, sends: 0312F300FC4000FC84000000FC40003F00000000}
  - device: {name: XHTKJ, service_uuids: d34e, values: {pnp_id: 01 00 00 5E 00 00 01}}
    capability: impact
    expect:
      - {percent: 20, secondary: 50, sends: 0312F300FC4000BC70000000FC4000FF7F000000}
      - {percent: 0, secondary: 100, sends: 0312F300FC40003C00000000FC40003FB3000000}
