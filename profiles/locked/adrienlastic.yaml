id: adrienlastic
name: Adrien Lastic
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol adrienlastic, at 8ecb259)
notes: It advertises a Lovense name and speaks another protocol, so this profile keeps that one from driving it.

match:
  - {name: [LVS-S001, LVS-S002], service: "1320"}
  - {service: "1320", endpoint: control}
endpoints:
  control: {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e, characteristic: 6e400002-b5a3-f393-e0a9-e50e24dcca9e}
