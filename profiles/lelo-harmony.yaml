id: lelo-harmony
name: Lelo (Harmony protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol lelo-harmony, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/lelo)
notes: The owner must press its power button once on each connection.

match:
  - name: [IdaWave, Ida Wave, TianiHarmony, Tiani Harmony]
  - {name: &short [TOR3, Hugo2, DoubleSonic, GIGI3, LIV3], endpoint: control}
  - {name: *short, endpoint: settings}
  - {name: *short, endpoint: security}
endpoints:
  control: {service: fff0, characteristic: fff2}
  settings: {service: fff0, characteristic: fff1}
  # The two sources put it in different services.
  security:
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
  - models: [Lelo Ida Wave, Lelo Enigma Double Sonic]
    name: [IdaWave, Ida Wave, DoubleSonic]
    outputs:
      - &vibrate
        name: vibrate
        class: body
        steps: 100
        send: 0A 12 01 08 00*4 {vibrate} 00
        note: The first request on each connection waits for the owner to press the power button.
      - {name: rotate, class: body, steps: 100, send: "0A 12 02 08 00*4 {rotate} 00"}
    stop: &both_off [&first_off 0A 12 01 08 00*6, 0A 12 02 08 00*6]
  - models: [Lelo Tor 3, Lelo Gigi 3, Lelo Liv 3]
    name: [TOR3, GIGI3, LIV3]
    outputs: *vibrate
    stop: *first_off
  - models: [Lelo Tiani Harmony, Lelo Hugo 2]
    outputs: [*vibrate, {name: vibrate2, class: body, steps: 100, send: "0A 12 02 08 00*4 {vibrate2} 00"}]
    stop: *both_off

tests:
  - device:
      name: IdaWave
      notifies: &pressed
        - {from: security, value: 00*8}
        - {from: security, value: 01 02 03 04 05 06 08}
        - {from: security, value: 01 00*7}
    startup: {hex: 01 02 03 04 05 06 08, to: security}
    expect: &two {percent: 75, secondary: 50, sends: [0A 12 01 08 00*4 4B 00, 0A 12 02 08 00*4 32 00]}
  - {device: {name: TianiHarmony, notifies: *pressed}, expect: *two}
  - device: {name: TOR3, notifies: {from: security, value: "01"}}
    startup: []
    expect: {percent: 50, sends: 0A 12 01 08 00*4 32 00}
