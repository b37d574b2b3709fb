id: mannuo
name: ManNuo
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol mannuo, at 8ecb259)
  - https://github.com/buttplugio/stpihkal/issues/149
notes:
  - >-
    buttplug's code sends the values 1 to 3 as speeds. The protocol page calls that byte a pattern, and the FA after it
    the highest speed. So the output is a hazard.
  - The page gives the same bytes for shutting down as for value 1. This profile stops with value 0, as the code does.
models: ManNuo (MANO PRODUCT)

match:
  - name: Sex toys
  - {name: [LXCDVP, MANO PRODUCT], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1, response: true}

outputs:
  - name: vibrate
    class: hazard
    steps: 3
    send: AA 55 06 01 01 01 {vibrate} FA xor
    note: Its three values may be patterns at full speed, which the cap would not bound.
stop: AA 55 06 01 01 01 00 FA 02

tests:
  - {device: {name: LXCDVP}, expect: {percent: 67, sends: AA 55 06 01 01 01 02 FA 00}}
