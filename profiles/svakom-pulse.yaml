id: svakom-pulse
name: SVAKOM Pulse
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-pulse, at 8ecb259)
  - https://github.com/FunnySaltyFish/aitoy_client (SvakomProtocols.kt)
notes: >-
  One source gives the HX029A nine levels. The other gives it five and a heater. The profile uses five, and sends the
  heater only its off frame.

match:
  - name: [SWK-SX013A, Pulse Galaxie, SX033APP, QH-SX045A-B, SWK-SX067-B, QH-HX029A-B]
  - {name: [Pulse Union, SX033A, BX288A], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs: &vibrate
  name: vibrate
  class: body
  steps: 9
  send: 55 03 03 00 {vibrate > 0} {vibrate + 1}
stop: &stop 55 03 03 00 00 01

variants:
  - models: Coleur Dor HX029A
    name: QH-HX029A-B
    outputs: {<<: *vibrate, steps: 5}
    stop: [55 05 00 00 00 00, *stop]
  - models: [
      SVAKOM Pulse Lite Neo, SVAKOM Pulse Union, SVAKOM Pulse Galaxie, SVAKOM Mimiki, BeYourLover Kyukyu,
      Coleur Dor VX045A, Momonii Agatha,
    ]

tests:
  - device: {name: SWK-SX013A}
    expect:
      - {percent: 56, sends: 55 03 03 00 01 06}
      - {percent: 0, sends: 55 03 03 00 00 01}
  - {device: {name: QH-HX029A-B}, expect: {percent: 100, sends: 55 03 03 00 01 06}}
