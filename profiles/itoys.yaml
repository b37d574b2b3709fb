id: itoys
name: iToys
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol itoys, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/itoys)
notes: Vibration values 1 to 3 are speeds. Those from 4 to 10 are other modes, and are never sent.

match:
  - name: [SML-2310-SZ-B, ASF-001-BT-R]
  - {name: "26-021-B", endpoint: control}
endpoints:
  control: {service: ffa0, characteristic: ffa1}

variants:
  - models: iToys Seagull
    name: "26-021-B"
    outputs: &vibrate {name: vibrate, class: body, steps: 3, send: "A0 01 00 00 {vibrate} FF"}
    stop: &vibrate_off A0 01 00 00 00 FF
  - models: Defyeah ASFO16
    name: ASF-001-BT-R
    outputs: &oscillate
      name: oscillate
      class: body
      steps: 255
      send: A0 06 {oscillate > 0} 00 {oscillate > 0} {oscillate}
    stop: &oscillate_off A0 06 00 00 00 00
  - models: iToys Twinkling Stars
    name: SML-2310-SZ-B
    outputs: [*vibrate, *oscillate]
    stop: [*vibrate_off, *oscillate_off]

tests:
  - {device: {name: "26-021-B"}, expect: {percent: 67, sends: A0 01 00 00 02 FF}}
  - {device: {name: ASF-001-BT-R}, expect: {percent: 20, sends: A0 06 01 00 01 33}}
  - device: {name: SML-2310-SZ-B}
    expect: {percent: 34, secondary: 90.2, sends: [A0 01 00 00 01 FF, A0 06 01 00 01 E6]}
