id: mysteryvibe-v2
name: MysteryVibe (second protocol)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol mysteryvibe-v2, at 8ecb259)
notes:
  - >-
    Start-up is taken to select real-time control. On the first Crescendo, a frame then runs the motors for only about
    90 ms, and buttplug repeats frames as often for these models.

match: {name: ["6907 MV1", "6908 MV1", "6909 MV1", "6909 MV2", "6914 MV1", "6915 MV1"]}
endpoints:
  control: {service: &service f0006900-110c-478b-b74b-6f403b364a9c, characteristic: f0006903-110c-478b-b74b-6f403b364a9c}
  mode: {service: *service, characteristic: f0006901-110c-478b-b74b-6f403b364a9c, response: true}
keepalive: 93ms
startup: {to: mode, hex: 03 02 40}

variants:
  - models: MysteryVibe Molto
    name: 6915 MV1
    outputs: &first {name: vibrate, class: body, steps: 56, send: "{vibrate}"}
    stop: "00"
  - models: MysteryVibe Tenuto Mini
    name: 6907 MV1
    outputs:
      - {<<: *first, send: "{vibrate} {vibrate2} {vibrate3}"}
      - &second {name: vibrate2, class: body, steps: 56, shares: vibrate}
      - &third {<<: *second, name: vibrate3}
    stop: 00*3
  - models: [MysteryVibe Tenuto 2, MysteryVibe Legato]
    name: [6909 MV1, 6909 MV2, 6914 MV1]
    outputs:
      - {<<: *first, send: "{vibrate} {vibrate2} {vibrate3} {vibrate4}"}
      - *second
      - *third
      - &fourth {<<: *second, name: vibrate4}
    stop: 00*4
  - models: MysteryVibe Crescendo 2
    name: 6908 MV1
    outputs:
      - {<<: *first, send: "{vibrate} {vibrate2} {vibrate3} {vibrate4} {vibrate5} {vibrate6}"}
      - *second
      - *third
      - *fourth
      - {<<: *second, name: vibrate5}
      - {<<: *second, name: vibrate6}
    stop: 00*6

tests:
  - {device: {name: 6915 MV1}, expect: {percent: 50, sends: 1C}}
  - {device: {name: 6907 MV1}, expect: {levels: {vibrate: 25, vibrate2: 50, vibrate3: 100}, sends: 0E 1C 38}}
  - {device: {name: 6909 MV2}, expect: {levels: {vibrate: 25, vibrate3: 50, vibrate4: 100}, sends: 0E 00 1C 38}}
  - {device: {name: 6908 MV1}, expect: {levels: {vibrate: 50, vibrate5: 25, vibrate6: 100}, sends: 1C 00 00 00 0E 38}}
