id: cachito
name: Cachito
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol cachito, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/cachito)
notes: The source's code calls both outputs vibration. Its protocol page says that the one with five steps thrusts.
models: [Cachito Lure Tao, Cachito Ice Cream]

match:
  - name: CCTXueGao
  - {name: CCTSK, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff2}

outputs:
  - {name: vibrate, class: body, steps: 100, send: "03 02 {vibrate} 00", note: "Vibration or suction, by model."}
  - {name: oscillate, class: body, steps: 5, send: "02 01 {oscillate} 00"}
stop: [02 01 00 00, 03 02 00 00]

tests:
  - device: {name: CCTSK}
    expect:
      - {percent: 90, sends: 03 02 5A 00}
      - {output: oscillate, percent: 60, sends: 02 01 03 00}
