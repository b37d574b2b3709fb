id: prettylove
name: Pretty Love
models: Pretty Love
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol prettylove, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/prettylove)
notes:
  - buttplug offers the codes 1 to 3 as levels. Its documentation says that they are patterns, so here they are modes.
  - >-
    On some models the codes 6E to 71 work an electrical output. They are never sent. The stop ends with FF, which turns
    every function off.

match: {name: [Aogu BLE *, "AB Shutter3 ?Aogu BLE Device?"]}
endpoints:
  control: {service: ffe5, characteristic: ffe9, response: true}

outputs:
  - name: patterns
    class: hazard
    modes: 3
    send: 00 {mode}
    off: 00 00
    note: Built-in vibration patterns. They carry no level, so no cap bounds them.
stop: [00 00, 00 FF]

tests:
  - device: {name: Aogu BLE Device}
    expect:
      - {mode: 1, sends: 00 01}
      - {mode: 3, sends: 00 03}
