id: monsterpub
name: Sistalk MonsterPub
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol monsterpub, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/libo/libo-vibes.md)
notes:
  - A model that is not named here is driven as one vibration motor.
  - On units with only the older characteristic, the source's code stops through 6002 alone. Its protocol page asks for
    zero on both, so both are sent.
  - The tests' challenge is made up, since no real one is on public record.

match: {name: [MonsterPub, MonsterHub, TracyDog]}
# Which characteristic takes the levels depends on which ones the unit has.
endpoints:
  control: {service: "6000", characteristic: "6001"}
  pattern: {service: "6000", characteristic: "6002", response: true}
  motors: {service: "6000", characteristic: "6003"}
  numbered: {service: "6000", characteristic: 600a}
  model: {service: "6010", characteristic: "6014"}
  challenge: {service: "8000", characteristic: "8001", response: true}
product: {from: model, text: true, optional: true}

# The challenge's first byte picks one of four keys, with which the rest is XORed.
startup:
  - {when: has_challenge, read: challenge, keep: challenge}
  - when: has_challenge
    to: challenge
    hex: "{challenge}[1:16]"
    scramble:
      key: >-
        [[0x32, 0x49, 0x50, 0x4F], [0x4C, 0x53, 0x42, 0x42], [0x53, 0x49, 0x53, 0x36],
        [0x54, 0x41, 0x4C, 0x4B]][challenge[0]][index % 4]
      byte: bitxor(byte, key)

variants:
  - models: [Sistalk MonsterPub 2 Doctor Whale, MonsterPub Magic Kiss, MonsterPub 2 Mister Devil, MonsterPub Baby Youth Health]
    product: [MP2_JK_N_P1, MP_MW_TL_P2, MP2_QC_TL_P1, MP_BABY_QC_N_P4]
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send:
          - &motors {when: has_motors, to: motors, hex: "{vibrate} {vibrate2}"}
          - &older {when: not has_motors and has_control, hex: "{vibrate} {vibrate2}"}
          - &numbered {when: not has_motors and not has_control, to: numbered, hex: "03 {vibrate} {vibrate2}"}
        "off": &two_off
          - {<<: *motors, hex: 00 00}
          - {<<: *older, hex: 00 00, to: pattern}
          - {<<: *older, hex: 00 00}
          - {<<: *numbered, hex: 03 00 00}
      - &second {name: vibrate2, class: body, steps: 100, shares: vibrate}
    stop: *two_off
  - models: Sistalk MonsterPub Pop
    product: MP_SUCKBANG_P5
    outputs:
      - name: oscillate
        class: body
        steps: 100
        send:
          - {<<: *motors, hex: "{oscillate} {vibrate}"}
          - {<<: *older, hex: "{oscillate} {vibrate}"}
          - {<<: *numbered, hex: "03 {oscillate} {vibrate}"}
        "off": *two_off
      - {name: vibrate, class: body, steps: 100, shares: oscillate}
    stop: *two_off
  - models: Tracy's Dog Craybit Pro
    product: TDG_CRAYBIT_PT
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send:
          - {<<: *motors, hex: "{vibrate} {vibrate2} {vibrate3}"}
          - {<<: *older, hex: "{vibrate} {vibrate2} {vibrate3}"}
          - {<<: *numbered, hex: "03 {vibrate} {vibrate2} {vibrate3}"}
        "off": &three_off
          - {<<: *motors, hex: 00 00 00}
          - {<<: *older, hex: 00 00 00, to: pattern}
          - {<<: *older, hex: 00 00 00}
          - {<<: *numbered, hex: 03 00 00 00}
      - *second
      - {name: vibrate3, class: body, steps: 100, shares: vibrate}
    stop: *three_off
  - models: [
      Sistalk MonsterPub KiniCat, MonsterPub BeatHeart, MonsterPub 1P Mister Devil, MonsterPub Sweet, MonsterPub Amazing,
      MonsterHub Tornado, Tracy's Dog Surreal,
    ]
    outputs:
      name: vibrate
      class: body
      steps: 100
      send: [{<<: *motors, hex: "{vibrate}"}, {<<: *older, hex: "{vibrate}"}, {<<: *numbered, hex: "03 {vibrate}"}]
      "off": &one_off
        - {<<: *motors, hex: "00"}
        - {<<: *older, hex: "00", to: pattern}
        - {<<: *older, hex: "00"}
        - {<<: *numbered, hex: 03 00}
    stop: *one_off

tests:
  - device:
      name: MonsterPub
      values: {model: 4D 50 32 5F 4A 4B 5F 4E 5F 50 31 00, challenge: 01 10 11 12 13 14 15 16 17 18 19 1A 1B 1C 1D 1E}
    startup: {hex: 5C 42 50 51 58 46 54 55 54 4A 58 59 50 4E 5C, to: challenge}
    expect: {percent: 50, secondary: 20, sends: {hex: 32 14, to: motors}}
  - device: {name: MonsterPub, values: {model: 4D 50 5F 53 55 43 4B 42 41 4E 47 5F 50 35}, lacks: challenge}
    expect: {percent: 50, secondary: 20, sends: {hex: 32 14, to: motors}}
  - device:
      name: TracyDog
      values: {model: 54 44 47 5F 43 52 41 59 42 49 54 5F 50 54}
      lacks: [challenge, control, pattern, motors]
    expect: {levels: {vibrate: 10, vibrate2: 20, vibrate3: 30}, sends: {hex: 03 0A 14 1E, to: numbered}}
  - device: {name: MonsterPub, lacks: [challenge, model, motors, numbered]}
    expect:
      - {percent: 50, sends: "32"}
      - {percent: 0, sends: [{hex: "00", to: pattern}, "00"]}
