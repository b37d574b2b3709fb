id: xibao
name: Xibao
models: Xibao Smart Cup
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol xibao, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/xibao)
notes: >-
  It obeys only while its button has put it in AI mode. Its heater is not documented, so a stop does not turn that off.

match: {name: CCYB_*, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff2}

outputs:
  - name: oscillate
    class: body
    steps: 99
    send: 66 3A 00 06 00 06 01 02 00 02 04 {oscillate} sum
stop: 66 3A 00 06 00 06 01 02 00 02 04 00 B5

tests:
  - device: {name: CCYB_1904}
    expect:
      - {percent: 51, sends: 66 3A 00 06 00 06 01 02 00 02 04 32 E7}
      - {percent: 100, sends: 66 3A 00 06 00 06 01 02 00 02 04 63 18}
