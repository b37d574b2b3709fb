id: kiiroo-v1
name: Kiiroo Pearl (first protocol)
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol kiiroo-v1, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/kiiroo/kiiroo-onyx-pearl-1.md)
  - https://github.com/buttplugio/buttplug-csharp (KiirooGen1Protocol.cs, at ebc8042)
notes:
  - It may not respond. The older source sends these frames, but a comment there says that its author never got the Pearl to vibrate.
  - That source also subscribes and sends a zero after connecting. It says that the Onyx needs the subscription, and both are left out here.
models: Kiiroo Pearl

match:
  - {name: PEARL, endpoint: control}
  - {name: PEARL, endpoint: command}
endpoints:
  control: {service: 49535343-fe7d-4ae5-8fa9-9fafd205e455, characteristic: 49535343-8841-43f4-a8d4-ecbe34729bb3}
  command:
    service: 49535343-fe7d-4ae5-8fa9-9fafd205e455
    characteristic: 49535343-aca3-481c-91ec-d85e28a60318
    response: true
startup: {to: command, hex: 01 00}

outputs:
  - {name: vibrate, class: body, steps: 4, send: {text: "{vibrate},\n"}}
stop: {text: "0,\n"}

tests:
  - {device: {name: PEARL}, expect: {percent: 50, sends: 32 2C 0A}}
