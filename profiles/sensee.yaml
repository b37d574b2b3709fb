id: sensee
name: Sensee (first protocol)
models: Sensee Diandou Rabbit
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol sensee, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/sensee)

match: {name: CTY222S4}
endpoints:
  control: {service: fff0, characteristic: fff5}

outputs:
  - name: vibrate
    class: body
    steps: 100
    send: 55 AA F0 01 01 0B 65 F7 01 01 {vibrate}
stop: 55 AA F0 01 01 0B 65 F7 01 01 00

tests:
  - device: {name: CTY222S4}
    expect:
      - {percent: 50, sends: 55 AA F0 01 01 0B 65 F7 01 01 32}
      - {percent: 75, sends: 55 AA F0 01 01 0B 65 F7 01 01 4B}
