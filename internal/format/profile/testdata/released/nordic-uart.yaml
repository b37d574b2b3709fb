id: nordic-uart
name: Nordic UART Service
confidence: high
sources: https://github.com/NordicSemiconductor/bluetooth-numbers-database
notes: This is a byte stream that any device may use, with no defined stop. Its commands count as raw writes, and any other profile that fits comes first.

match:
  - service: &service 6e400001-b5a3-f393-e0a9-e50e24dcca9e
  - endpoint: control
endpoints:
  control: {service: *service, characteristic: 6e400002-b5a3-f393-e0a9-e50e24dcca9e, response: true}

commands:
  - name: send
    class: benign
    description: Send text as it is, with no line ending added.
    arguments: {name: text, type: text, description: What to send.}
    send: "{text}"
  - name: send_bytes
    class: benign
    description: Send bytes.
    arguments: {name: hex, type: bytes, description: "What to send, such as 01ff."}
    send: "{hex}"

tests:
  - device: {name: Nordic_UART, service_uuids: *service}
    expect:
      - {command: send, arguments: {text: ping}, sends: 70 69 6E 67}
      - {command: send_bytes, arguments: {hex: 01ff}, sends: 01 FF}
