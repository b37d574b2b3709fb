id: mymuselinkplus
name: MyMuse Link Plus
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol mymuselinkplus, at 8ecb259)
  - https://github.com/buttplugio/buttplug/pull/854
models: MyMuse Link Plus

match: {name: MM Massager, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}

outputs:
  - {name: vibrate, class: body, steps: 3, send: "AA 55 06 01 01 01 {vibrate} FF", off: &off AA 55 06 AA 00 00 00 00}
stop: *off

tests:
  - device: {name: MM Massager, service_uuids: d34e}
    expect:
      - {percent: 67, sends: AA 55 06 01 01 01 02 FF}
      - {percent: 0, sends: AA 55 06 AA 00 00 00 00}
