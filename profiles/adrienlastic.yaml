id: adrienlastic
name: Adrien Lastic
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol adrienlastic, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/5
notes: These advertise a Lovense name and speak another protocol. The advertised service 1320 tells them apart.

match:
  - {name: [LVS-S001, LVS-S002], service: "1320"}
  - {service: "1320", endpoint: control}
endpoints:
  control:
    service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e
    characteristic: 6e400002-b5a3-f393-e0a9-e50e24dcca9e
    response: true

outputs:
  - {name: vibrate, class: body, steps: 16, send: {text: "MotorValue:{vibrate as 2 digits};"}}
stop: {text: "MotorValue:00;"}

variants:
  - models: [Adrien Lastic Palpitation, Adrien Lastic Revelation]
    name: [LVS-S001, LVS-S002]

tests:
  - device: {name: LVS-S001, service_uuids: "1320"}
    expect:
      - {percent: 50, sends: {text: "MotorValue:08;"}}
      - {percent: 100, sends: {text: "MotorValue:16;"}}
