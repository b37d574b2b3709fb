id: svakom-v3
name: SVAKOM (third protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-v3, at 8ecb259)
  - https://github.com/FunnySaltyFish/aitoy_client (SvakomProtocols.kt)
notes:
  - The second outputs are only on or off, so they need a cap of 100%.
  - >-
    The Alberta is reported to obey only the first of two adjacent frames, so frames are 500 ms apart while two outputs
    run. Its stop is sent at once, and then again with those pauses.

match: {name: [Phoenix Neo 2, Hannes NEO, FK008A, QH-SX007E]}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
gap_between_outputs: 500ms

outputs: &vibrate
  name: vibrate
  class: body
  steps: 10
  send: 55 03 03 00 {vibrate > 0} {vibrate}
stop: &stop 55 03 03 00 00 00

variants:
  - models: Fantasy Cup Theodore
    name: FK008A
    outputs: [*vibrate, {name: rotate, class: body, steps: 1, send: "55 08 00 00 {rotate} FF"}]
    stop: [*stop, 55 08 00 00 00 FF]
  - models: SVAKOM Alberta
    name: QH-SX007E
    outputs: [*vibrate, {name: suck, class: body, steps: 1, send: "55 09 00 00 {suck} {suck}"}]
    stop: [*stop, &suck_off 55 09 00 00 00 00, {hex: *suck_off, pause: 500ms}, {hex: *stop, pause: 500ms}]
  - models: [SVAKOM Phoenix Neo 2, SVAKOM Hannes Neo]

tests:
  - {device: {name: FK008A}, expect: {percent: 50, secondary: 100, sends: [55 03 03 00 01 05, 55 08 00 00 01 FF]}}
  - {device: {name: QH-SX007E}, expect: {output: suck, percent: 100, sends: 55 09 00 00 01 01}}
  - {device: {name: Hannes NEO}, expect: {percent: 20, sends: 55 03 03 00 01 02}}
