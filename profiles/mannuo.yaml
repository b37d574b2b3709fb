id: mannuo
name: ManNuo
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol mannuo, at 8ecb259)
  - https://github.com/buttplugio/stpihkal/issues/149
notes:
  - The protocol page calls values 0 to 10 patterns, and the source's code sends 1 to 3 as speeds. The MyMuse Link Plus has nearly the same frame, and those are its three speeds.
  - The page gives the same bytes for shutting down as for value 1. This profile stops with value 0, as the code does.
models: ManNuo (MANO PRODUCT)

match:
  - name: Sex toys
  - {name: [LXCDVP, MANO PRODUCT], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1, response: true}

outputs:
  - {name: vibrate, class: body, steps: 3, send: "AA 55 06 01 01 01 {vibrate} FA xor"}
stop: AA 55 06 01 01 01 00 FA 02

tests:
  - {device: {name: LXCDVP}, expect: {percent: 67, sends: AA 55 06 01 01 01 02 FA 00}}
