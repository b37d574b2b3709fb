id: muse
name: Muse
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol muse, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/muse)
notes:
  - The frames come from the protocol page alone, since the source has no code for this family.
  - A speed lasts about a second, so it is repeated. The second byte is never zero while running, since the first would then choose a pattern.
models: [Dream Lover Archer 2, Galaku Panty Vib]

match:
  - name: WB-ZDB-WST
  - {name: WB-TDD, endpoint: control}
endpoints:
  control: {service: aaa0, characteristic: aaa1}
keepalive: 500ms

outputs:
  - {name: vibrate, class: body, steps: 9, send: "{vibrate} {vibrate > 0}"}
stop: 00 00

tests:
  - {device: {name: WB-TDD}, expect: {percent: 100, sends: 09 01}}
