id: adrienlastic-legacy
name: Adrien Lastic (legacy models)
lock_only: body
confidence: medium
sources: https://github.com/buttplugio/docs.buttplug.io/issues/5
notes: These advertise a Lovense name and speak another protocol, so this profile keeps that one from driving them.
left_out:
  - models: [Adrien Lastic Palpitation (legacy), Adrien Lastic Revelation (legacy)]
    why: They take a table of fixed frames, for which no implementation is known.
match:
  - name: [LVS-S001L, LVS-S002L]
endpoints:
  control: {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e, characteristic: 6e400002-b5a3-f393-e0a9-e50e24dcca9e}
