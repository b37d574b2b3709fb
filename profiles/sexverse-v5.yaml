id: sexverse-v5
name: Sexverse (fifth protocol)
models: Sexverse Heart
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v5, at 8ecb259)

match:
  - name: CB-WXW03
  - {name: CBW02, endpoint: control}
endpoints:
  control: {service: ffcb, characteristic: cb02}

outputs:
  - name: vibrate
    class: body
    steps: 100
    send: AA 03 03 {vibrate} 00 00 00
stop: AA 03 03 00 00 00 00

tests:
  - device: {name: CBW02}
    expect:
      - {percent: 50, sends: AA 03 03 32 00 00 00}
      - {percent: 75, sends: AA 03 03 4B 00 00 00}
