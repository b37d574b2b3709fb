id: synchro
name: Synchro
models: [Synchro, Synchro Exchange]
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol synchro, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/synchro)
notes: The codes above 6 are patterns, and are not sent.

match: {name: [Shinkuro, synchro2, synchro EX], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: rotate
    class: body
    steps: 6
    reversible: true
    send: A1 01 {rotate_reversed * 128 + rotate} 77 55
stop: A1 01 00 77 55

tests:
  - device: {name: Shinkuro}
    expect:
      - {percent: 50, sends: A1 01 03 77 55}
      - {percent: 100, reverse: true, sends: A1 01 86 77 55}
