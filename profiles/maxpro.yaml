id: maxpro
name: MaxPro 2
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol maxpro, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/maxpro)
notes: The protocol page gives levels up to 255, and the source's code up to 100, as here.
models: MaxPro 2

match: {name: M2, endpoint: control}
endpoints:
  control: {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e, characteristic: 6e400002-b5a3-f393-e0a9-e50e24dcca9e}

outputs:
  - {name: vibrate, class: body, steps: 100, send: "55 04 07 FF FF 3F {vibrate} 5F {vibrate} sum"}
stop: 55 04 07 FF FF 3F 00 5F 00 FC

tests:
  - {device: {name: M2}, expect: {percent: 50, sends: 55 04 07 FF FF 3F 32 5F 32 60}}
