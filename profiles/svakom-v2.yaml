id: svakom-v2
name: SVAKOM (second protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-v2, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/7 (the Aravinda)
notes:
  - >-
    The Aravinda is reported to run alike at every level of this frame, so it is only on or off. That report gives
    another advertised name than buttplug does.

match:
  - name: [Ella NEO, Vick NEO, STG05A, QH-SJ007A, Emma Neo 2]
  - {name: ["116", "117", "118", Edeny, Viviana, S38A, Cici 2], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1, response: true}

outputs:
  - name: vibrate
    class: body
    steps: 10
    send: 55 03 03 00 {vibrate > 0} {vibrate}
stop: &off 55 03 03 00 00 00

variants:
  - models: SVAKOM Aravinda
    name: STG05A
    outputs:
      name: vibrate
      class: body
      steps: 1
      send: 55 03 03 00 01 09
      off: *off
      note: Only on or off, so it needs a cap of 100%. It also thrusts, at the lower of its two speeds.
    stop: [55 04 00 00 00 00 AA, *off] # the first ends vibration that was started without thrusting
  - models: [
      SVAKOM Phoenix Neo, SVAKOM Viviana, SVAKOM Ella Neo, SVAKOM Edeny, SVAKOM Tammy Pro, SVAKOM Vick Neo,
      SVAKOM Winni 2, SVAKOM Cici 2, SVAKOM Emma Neo 2, ToyCod Vanesia,
    ]

tests:
  - device: {name: Viviana}
    expect:
      - {percent: 20, sends: 55 03 03 00 01 02}
      - {percent: 100, sends: 55 03 03 00 01 0A}
  - {device: {name: STG05A}, expect: {percent: 100, sends: 55 03 03 00 01 09}}
