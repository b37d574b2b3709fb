id: sexverse-lg389
name: Sexverse LG389
models: Sexverse LG389
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol sexverse-lg389, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/41

match: {name: LG389, endpoint: control}
endpoints:
  control: {service: bae0, characteristic: bae1, response: true}

outputs:
  - name: vibrate
    class: body
    steps: 3
    send: "AA 05 {vibrate} 14 {oscillate > 0} 00 {oscillate > 0 ? 4 : 0} 00 {oscillate} 00"
  - name: oscillate
    class: body
    steps: 10
    shares: vibrate
    note: The level sets the speed. The stroke is always the full length.
stop: AA 05 00 14 00*6

tests:
  - device: {name: LG389}
    expect:
      - {percent: 67, sends: AA 05 02 14 00 00 00 00 00 00}
      - {percent: 100, secondary: 80, sends: AA 05 03 14 01 00 04 00 08 00}
