id: vibcrafter
name: VibCrafter
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol vibcrafter, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/vibcrafter)
notes:
  - The protocol page has eight random characters, and the digest in upper case. This follows the source's code, which
    has six, and lower case.
  - The protocol page mentions a heater, and gives no frame that sets it, so the stop does not cover it.
  - The tests' challenge is made up, since no real one is on public record.

match:
  - {name: [be gentle, Janna, Hayden, Nidalee], endpoint: control}
  - endpoint: control
endpoints:
  control: {service: 53300051-0060-4bd4-bbe5-a6920e4c5663, characteristic: 53300052-0060-4bd4-bbe5-a6920e4c5663}
  replies: {service: 53300051-0060-4bd4-bbe5-a6920e4c5663, characteristic: 53300053-0060-4bd4-bbe5-a6920e4c5663}

# The device answers with a challenge, or with OK if it needs none.
startup:
  - {subscribe: replies}
  - {random: 3, keep: nonce}
  - text: "Auth:{nonce as hex};"
    encrypt: &key {cipher: aes-128-ecb, key: 6A646B23437261256635566962323872}
  - {expect: {decrypt: *key, pattern: '^(?:OK|\w{4}:(\w+));$', within: 5s}, keep: challenge}
  - {when: &challenged len(challenge) > 0, hex: "sha256({challenge})[:2]", keep: digest}
  - {when: *challenged, text: "Auth:{digest as hex};", encrypt: *key}
  - {when: *challenged, expect: {decrypt: *key, pattern: '^OK;$', within: 5s}}
stop: {text: "MtInt:0000;", encrypt: *key}

variants:
  - models: VibCrafter Janna
    name: Janna
    outputs: {name: vibrate, class: body, steps: 99, send: {text: "MtInt:{vibrate as 2 digits}00;", encrypt: *key}}
  - models: [VibCrafter Harlow, VibCrafter Hayden, VibCrafter Nidalee]
    outputs:
      - name: vibrate
        class: body
        steps: 99
        send: {text: "MtInt:{vibrate as 2 digits}{vibrate2 as 2 digits};", encrypt: *key}
      - {name: vibrate2, class: body, steps: 99, shares: vibrate}

tests:
  - device:
      name: be gentle
      notifies:
        - value: 1C D3 DF 34 DC 17 29 A4 5A 3A 7C F2 FA E3 60 15 # Auth:a1B2c3;
        - value: &ok 12 0A 6D EF A7 05 E3 6F A0 46 E6 CD F6 09 F6 7A
    startup: [DD 13 81 DC E3 96 8D AF 87 96 34 55 FB EE B8 8D, 4C 78 EF A3 81 1F 96 6F 42 56 10 62 04 06 19 8B]
    expect: {percent: 100, secondary: 10, sends: 34 9F CA 83 A8 24 23 3F 96 5B 02 7A 2B A3 0E 21}
  - device: {name: Janna, notifies: {value: *ok}}
    expect: {percent: 10, sends: 61 DA 93 FE 52 3B FC D7 74 9D 8A 5C 55 8C A9 D2}
