id: leten
name: Leten
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol leten, at 8ecb259)
notes: The source says that the maker's app sometimes begins with a longer exchange. Like the source, this profile sends only its last frame.
models: [Leten T528, Leten F537, Leten F520A, Leten F520B]

match:
  - name: [F520B-LT, F520A-LT]
  - {name: [T528-LT, F537-LT], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1, response: true}
keepalive: 1s
startup: [04 01, 02 00]

outputs:
  - {name: vibrate, class: body, steps: 25, send: "02 {vibrate}"}
stop: 02 00

tests:
  - device: {name: F520A-LT}
    expect:
      - {percent: 52, sends: 02 0D}
      - {percent: 76, sends: 02 13}
