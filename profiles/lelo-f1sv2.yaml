id: lelo-f1sv2
name: Lelo F1s V2 and later
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol lelo-f1sv2, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/lelo)
notes:
  - The owner must press its power button once on each connection.
  - The first F1s locks its own buttons while a speed is set. These models may do so too.

match:
  - {name: &names [F1SV2A, F1SV2X, F1SV3, F2], endpoint: control}
  - {name: *names, endpoint: motors}
  - {name: *names, endpoint: security}
endpoints:
  control: {service: fff0, characteristic: fff1, response: true}
  motors: {service: fff0, characteristic: fff2}
  # Which of the two security characteristics a unit has says which frames it takes.
  older_security: &older {service: fff0, characteristic: 0a10, response: true}
  security:
    - *older
    - {service: fff0, characteristic: 0a11, response: true}
    - {service: 0a00, characteristic: 0a11, response: true}

# The device notifies zeros until its button is pressed, and then a password. That is written back, with the
# subscription ended meanwhile, and 01 says that it was right.
startup:
  - {subscribe: security}
  - expect: {from: security, pattern: '(?s)^\x01\x00*$|^(.*[^\x00].*)$', ask: press its power button}
    keep: password
  - {when: &locked len(password) > 0, unsubscribe: security}
  - {when: *locked, hex: "{password}", to: security}
  - {when: *locked, subscribe: security}
  - {when: *locked, expect: {from: security, pattern: '^\x01\x00*$', within: 5s}}

variants:
  - models: Lelo F1s V2
    when: has_older_security
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send: 01 {vibrate} {vibrate2}
        note: &press The first request on each connection waits for the owner to press the power button.
      - {name: vibrate2, class: body, steps: 100, shares: vibrate}
    stop: 01 00 00
  - models: [Lelo F1s V3, Lelo F2S]
    outputs:
      - {name: vibrate, class: body, steps: 100, send: {hex: "0A 12 01 08 00*4 {vibrate} 00", to: motors}, note: *press}
      - {name: vibrate2, class: body, steps: 100, send: {hex: "0A 12 02 08 00*4 {vibrate2} 00", to: motors}}
    stop: [{hex: 0A 12 01 08 00*6, to: motors}, {hex: 0A 12 02 08 00*6, to: motors}]

tests:
  - device:
      name: F1SV2A
      notifies: &pressed
        - {from: security, value: 00*8}
        - {from: security, value: 01 02 03 04 05 06 08}
        - {from: security, value: 01 00*7}
    startup: {hex: 01 02 03 04 05 06 08, to: security}
    expect: {percent: 75, secondary: 50, sends: 01 4B 32}
  - device: {name: F1SV3, service_uuids: 0a00, lacks: older_security, notifies: *pressed}
    expect: {percent: 50, sends: {hex: 0A 12 01 08 00*4 32 00, to: motors}}
