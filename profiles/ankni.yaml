id: ankni
name: Roselex
models: [Roselex, Ankni Candy]
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol ankni, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/ankni)
notes:
  - The values 4 to 10 are patterns, and are not sent.
  - The protocol page ends the first start-up frame with 00 00. This follows the source's code, which does not.

match: {name: DSJM, endpoint: control}
endpoints:
  control:
    - {service: fe00, characteristic: fe01, response: true}
    - {service: fffe, characteristic: fe02, response: true}
  address: {service: 180a, characteristic: 2a50}

# A unit that has its address in place of a PnP ID wants the high byte of that address's CRC.
startup:
  - {when: has_address, read: address, keep: address}
  - {when: &needed len(address) == 6, hex: "crc16_xmodem(01 {address}) as u16be", keep: check}
  - {when: *needed, hex: 01*20}
  - {when: *needed, hex: "01 02 {check[0]}*16 00 00"}

outputs: {name: vibrate, class: body, steps: 3, send: "03 12 {vibrate} 00*17"}
stop: 03 12 00*18

tests:
  - device: {name: DSJM, values: {address: A2 31 35 53 52 D8}}
    startup: [01*20, 01 02 C1*16 00 00]
    expect: {percent: 67, sends: 03 12 02 00*17}
  - {device: {name: DSJM, values: {address: 01 A6 01 00 00 01 16}}, startup: []}
