id: lovenuts
name: Love Nut
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol lovenuts, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/lovenuts)
models: Love Nut

match: {name: Love_Nuts}
endpoints:
  control: {service: fff0, characteristic: fff1}

outputs:
  # The frame is a loop of twenty levels of four bits each, and then the time for each. All twenty are the same here.
  - {name: vibrate, class: body, steps: 15, send: "45 56 4F 4C {vibrate * 0x11}*10 00 FF"}
stop: 45 56 4F 4C 00*10 00 FF

tests:
  - {device: {name: Love_Nuts}, expect: {percent: 20, sends: 45564F4C 33333333333333333333 00FF}}
