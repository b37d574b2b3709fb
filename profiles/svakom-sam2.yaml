id: svakom-sam2
name: SVAKOM Sam Neo 2
models: [SVAKOM Sam Neo 2, SVAKOM Sam Neo 2 Pro]
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-sam2, at 8ecb259)
  - https://github.com/buttplugio/buttplug/issues/683 (mode 5 is the steady one)

match: {name: [Sam Neo 2, Sam Neo 2 Pro]}
endpoints:
  control: {service: ffe0, characteristic: ffe1, response: true}

outputs:
  - {name: vibrate, class: body, steps: 10, send: "55 03 00 00 05 {vibrate} 00", off: 55 03 00 00 00 00 00}
  - name: suck
    class: body
    steps: 5
    send: 55 09 00 00 {suck > 0} {suck} 00
    note: It is not known whether zero releases the pressure.
stop: [55 03 00 00 00 00 00, 55 09 00 00 00 00 00]

tests:
  - device: {name: Sam Neo 2 Pro}
    expect:
      - {percent: 50, sends: 55 03 00 00 05 05 00}
      - {percent: 80, secondary: 60, sends: [55 03 00 00 05 08 00, 55 09 00 00 01 03 00]}
