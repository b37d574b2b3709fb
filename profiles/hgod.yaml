id: hgod
name: Hgod
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol hgod, at 8ecb259)
  - https://github.com/buttplugio/stpihkal/issues/140
notes:
  - Each frame runs the motor for about a second at most, so it may run that long after a stop.
  - The source's code stops by sending nothing more. This profile also sends the documented frame that ends a pattern.
  - A speed of zero is never sent. The source once repeated that frame, and the device did not stop.
models: Hgod Butterfly Love

match: {name: AMN NEO, endpoint: control}
endpoints:
  control: {service: ffe3, characteristic: ffe1}
keepalive: 100ms

outputs:
  - {name: vibrate, class: body, steps: 10, send: "55 04 00 00 00 {vibrate}", off: &off 55 03 01 00 00 00}
stop: *off

tests:
  - device: {name: AMN NEO}
    expect:
      - {percent: 50, sends: 55 04 00 00 00 05}
      - {percent: 100, sends: 55 04 00 00 00 0A}
      - {percent: 0, sends: 55 03 01 00 00 00}
