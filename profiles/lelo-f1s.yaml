id: lelo-f1s
name: Lelo F1s
models: Lelo F1s
confidence: high
sources:
  - https://github.com/LELO-Devs/F1S-SDK (BLE-Specs.md, at 4e7efa3)
  - https://github.com/buttplugio/buttplug (protocol lelo-f1s, at 8ecb259)
notes:
  - The owner must press its power button once on each connection.
  - Setting a speed locks the device's own buttons. The stop sets zero, and then sends 01 FF, which unlocks them.
  - Its maker says that the motors may not turn below 30%.

match: {name: F1s, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
  buttons: {service: fff0, characteristic: 0aa4}
  key_state: {service: fff0, characteristic: 0a0f}

startup:
  # Without this subscription, the press may turn the device off.
  - {subscribe: buttons}
  - {when: has_key_state, subscribe: key_state}
  - {when: has_key_state, read: key_state, keep: confirmed, number: {at: 0}}
  - {when: has_key_state and confirmed == 0, expect: {from: key_state, prefix: "01", ask: press its power button}}

outputs:
  - name: vibrate
    class: body
    steps: 100
    send: 01 {vibrate} {vibrate2}
    note: The first request on each connection waits for the owner to press the power button.
  - {name: vibrate2, class: body, steps: 100, shares: vibrate}
stop: [01 00 00, 01 FF]

tests:
  - device: {name: F1s, values: {key_state: "00"}, notifies: {from: key_state, value: "01"}}
    expect: {percent: 75, secondary: 50, sends: 01 4B 32}
  - {device: {name: F1s, lacks: key_state}, expect: {percent: 50, sends: 01 32 00}}
