id: lovedistance
name: Love Distance
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol lovedistance, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/love-distance)
notes: Start-up sets the speed to zero, and then chooses the steady pattern, as the source does.
models: [
  Love Distance Reach, Love Distance Reach G, Love Distance Mag, Love Distance Span, Love Distance Range,
  Love Distance Orbit, Love Distance Join G, Love Distance Link, Love Distance Grasp, Love Distance Receive,
]

match: {name: [REACH G, REACH, MAG, SPAN, RANGE, ORBIT, JOIN G, LINK, GRASP, RECEIVE], endpoint: control}
endpoints:
  control: {service: ff00, characteristic: ff01}
startup: [F3 00 00, F4 01]

outputs:
  - {name: vibrate, class: body, steps: 121, send: "F3 00 {vibrate}"}
stop: F3 00 00

tests:
  - device: {name: REACH G}
    expect:
      - {percent: 20, sends: F3 00 18}
      - {percent: 100, sends: F3 00 79}
