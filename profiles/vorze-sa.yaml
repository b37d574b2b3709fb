id: vorze-sa
name: Vorze
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol vorze-sa, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/vorze)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/adult-festa)
notes: >-
  The sources disagree on which direction is clockwise. The profile's usual direction is the one that buttplug's code
  calls so.

match: {name: [Bach smart, CycSA, UFOSA, UFO-TW, ROCKET, OMORFI, OMOR], endpoint: control}
endpoints:
  control: {service: 40ee1111-63ec-4b7f-8ce7-712efd55b90e, characteristic: 40ee2222-63ec-4b7f-8ce7-712efd55b90e, response: true}

variants:
  - models: Vorze Bach
    name: Bach smart
    outputs: &vibrate {name: vibrate, class: body, steps: 100, send: "06 03 {vibrate}"}
    stop: 06 03 00
  - models: Adult Festa Rocket
    name: ROCKET
    outputs: {<<: *vibrate, send: "07 03 {vibrate}"}
    stop: 07 03 00
  - models: Vorze Omorfi
    name: [OMORFI, OMOR]
    outputs:
      - {<<: *vibrate, steps: 99, send: "09 {vibrate} {vibrate2}"}
      - {name: vibrate2, class: body, steps: 99, shares: vibrate}
    stop: 09 00 00
  - models: Vorze A10 Cyclone SA
    name: CycSA
    outputs: &rotate
      name: rotate
      class: body
      steps: 99
      reversible: true
      send: 01 01 {128 * (1 - rotate_reversed) + rotate}
    stop: 01 01 80
  - models: Vorze UFO SA
    name: UFOSA
    outputs: {<<: *rotate, send: "02 01 {128 * (1 - rotate_reversed) + rotate}"}
    stop: 02 01 80
  - models: Vorze UFO TW
    name: UFO-TW
    outputs:
      - {<<: *rotate, send: "05 {128 * (1 - rotate_reversed) + rotate} {128 * (1 - rotate2_reversed) + rotate2}"}
      - {name: rotate2, class: body, steps: 99, reversible: true, shares: rotate}
    stop: 05 80 80

tests:
  - {device: {name: Bach smart}, expect: {percent: 50, sends: 06 03 32}}
  - {device: {name: ROCKET}, expect: {percent: 100, sends: 07 03 64}}
  - {device: {name: OMORFI}, expect: {percent: 51, secondary: 100, sends: 09 32 63}}
  - device: {name: CycSA}
    expect:
      - {percent: 51, sends: 01 01 B2}
      - {percent: 100, reverse: true, sends: 01 01 63}
  - device: {name: UFOSA}
    expect:
      - {percent: 51, sends: 02 01 B2}
      - {percent: 100, reverse: true, sends: 02 01 63}
  - device: {name: UFO-TW}
    expect:
      - {percent: 100, reverse: true, sends: 05 63 80}
      - {percent: 26, secondary: 26, sends: 05 99 99}
