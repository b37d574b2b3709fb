id: mysteryvibe
name: MysteryVibe (first protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol mysteryvibe, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/mysteryvibe)
notes: Start-up selects real-time control, in which a frame runs the motors for only about 90 ms.

match:
  - name: [MV Crescendo, MV Tenuto]
  - {name: MV Poco, endpoint: control}
endpoints:
  control: {service: &service f0006900-110c-478b-b74b-6f403b364a9c, characteristic: f0006903-110c-478b-b74b-6f403b364a9c}
  mode: {service: *service, characteristic: f0006901-110c-478b-b74b-6f403b364a9c, response: true}
keepalive: 93ms
startup: {to: mode, hex: 43 02 00}

variants:
  - models: [MysteryVibe Crescendo, MysteryVibe Tenuto]
    name: [MV Crescendo, MV Tenuto]
    outputs:
      - &first
        name: vibrate
        class: body
        steps: 56
        send: "{vibrate} {vibrate2} {vibrate3} {vibrate4} {vibrate5} {vibrate6}"
      - &second {name: vibrate2, class: body, steps: 56, shares: vibrate}
      - {<<: *second, name: vibrate3}
      - {<<: *second, name: vibrate4}
      - {<<: *second, name: vibrate5}
      - {<<: *second, name: vibrate6}
    stop: 00*6
  - models: MysteryVibe Poco
    name: MV Poco
    outputs: [{<<: *first, send: "{vibrate} {vibrate2}"}, *second]
    stop: 00*2

tests:
  - device: {name: MV Crescendo}
    expect:
      - {levels: {vibrate: 50, vibrate6: 100}, sends: 1C 00 00 00 00 38}
      - {levels: {vibrate2: 25, vibrate3: 50, vibrate4: 75, vibrate5: 100}, sends: 00 0E 1C 2A 38 00}
  - {device: {name: "MV Poco     "}, expect: {percent: 25, secondary: 100, sends: 0E 38}}
