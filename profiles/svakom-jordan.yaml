id: svakom-jordan
name: SVAKOM Jordan
models: SVAKOM Jordan
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol svakom-jordan, at 8ecb259)

match: {name: Jordan, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - {name: vibrate, class: body, steps: 10, send: "55 03 00 00 {vibrate > 0} {vibrate} 00"}
  - {name: oscillate, class: body, steps: 5, send: "55 08 00 00 {oscillate > 0} {oscillate} 00"}
stop: [55 03 00 00 00 00 00, 55 08 00 00 00 00 00]

tests:
  - device: {name: Jordan}
    expect: {percent: 50, secondary: 100, sends: [55 03 00 00 01 05 00, 55 08 00 00 01 05 00]}
