id: wetoy
name: WeToy MiNa
models: WeToy MiNa
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol wetoy, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/wetoy)
notes: The codes 0 to 2 are speeds. Higher ones are patterns, and are not sent.

match: {name: WeToy, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff3, response: true}
startup: 80 03

outputs:
  - name: vibrate
    class: body
    steps: 3
    send: B2 {vibrate - 1}
    off: &off 80 03
stop: *off

tests:
  - device: {name: WeToy}
    expect:
      - {percent: 34, sends: B2 00}
      - {percent: 67, sends: B2 01}
      - {percent: 100, sends: B2 02}
      - {percent: 0, sends: 80 03}
