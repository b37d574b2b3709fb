id: deepsire
name: DeepSire
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol deepsire, at 8ecb259)
models: Kuirkish Imp 3

match: {name: IMP 3, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - {name: vibrate, class: body, steps: 255, send: "55 04 01 00 00 {vibrate} AA"}
stop: 55 04 01 00 00 00 AA

tests:
  - {device: {name: IMP 3}, expect: {percent: 50.2, sends: 55 04 01 00 00 80 AA}}
