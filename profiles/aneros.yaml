id: aneros
name: Aneros Vivi
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol aneros, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/aneros)
models: Aneros Vivi

match: {name: Massage Demo, endpoint: control}
endpoints:
  control: {service: ff00, characteristic: ff01}

outputs:
  - {name: vibrate, class: body, steps: 127, send: "F1 {vibrate}", note: The outer motor.}
  - {name: vibrate2, class: body, steps: 127, send: "F2 {vibrate2}", note: The inner motor.}
stop: [F1 00, F2 00]

tests:
  - device: {name: Massage Demo}
    expect:
      - {percent: 50.4, sends: F1 40}
      - {percent: 10.3, secondary: 50.4, sends: [F1 0D, F2 40]}
