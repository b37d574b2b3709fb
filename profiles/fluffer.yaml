id: fluffer
name: Fluffer
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol fluffer, at 8ecb259)
notes:
  - The handshake needs the device's advertised data. Where that is not known, as in a browser, it is left out, as the
    source does, and the device may then ignore what it is sent.
  - A model that is not named here is driven as one vibration motor.
  - The tests' advertised data is made up, since no real one is on public record.

match:
  - endpoint: control
  - {data: &advertised {company: 0x684a}, endpoint: control}
endpoints:
  control: {service: 53300031-0060-4bd4-bbe5-a6920e4c5663, characteristic: 53300032-0060-4bd4-bbe5-a6920e4c5663}
  replies: {service: 53300031-0060-4bd4-bbe5-a6920e4c5663, characteristic: 53300033-0060-4bd4-bbe5-a6920e4c5663}

# The device checks a digest of a random number and of four bytes that it has advertised in disguise.
startup:
  - {subscribe: replies}
  - {advertised: *advertised, keep: advertised}
  - when: &possible len(advertised) > 0
    hex: "{advertised}[1:5]"
    scramble: {key: "bitxor(advertised[0], 0x68)", byte: "byte == 0 or byte == key ? byte : bitxor(byte, key)"}
    keep: secret
  - {random: 4, keep: nonce}
  - when: *possible
    hex: A5 01 08 {nonce} sha256({nonce} {secret})[:4]
    encrypt: &key {cipher: aes-128-ecb, key: 6A646B23466C75257936666572333266}
  - {when: *possible, expect: {decrypt: *key, prefix: A5 01 01, status: {at: 3, accepted: 0}, within: 5s}}
  - {when: *possible, hex: 82 0E 02 00 01, encrypt: *key}
stop: {hex: 82 0F 05 00*5, encrypt: *key}

variants:
  - models: MotorBunny Classic (Fluffer version)
    name: [MBO, MB Controller]
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send: {hex: "82 0F 05 00 {vibrate} {rotate + 100 * rotate_reversed} 00 00", encrypt: *key}
      - {name: rotate, class: body, steps: 100, reversible: true, shares: vibrate}
  - models: MotorBunny Buck (Fluffer version)
    name: [MBB, MB Link 201]
    outputs:
      - {name: vibrate, class: body, steps: 100, send: {hex: "82 0F 05 00 {vibrate} {oscillate} 00 00", encrypt: *key}}
      - {name: oscillate, class: body, steps: 100, shares: vibrate}
  - models: [Fluffer G-Thing, Fluffer G2G, Fluffer Rock Hard Power Ring]
    outputs: {name: vibrate, class: body, steps: 100, send: {hex: "82 0F 05 00 {vibrate} 00*3", encrypt: *key}}

tests:
  - device: {name: FDG2G}
    startup: []
    expect:
      - {percent: 100, sends: 34 86 9A 67 7B 8E 6F A9 E9 2B 53 F8 37 C5 25 3C}
      - {percent: 0, sends: D3 AF 8C B6 B5 05 3C 01 7E C0 D3 7F 5B 06 44 21}
  - device:
      name: MBO
      manufacturer_data: {0x684a: 11 79 00 05 A0}
      notifies: {value: FB 14 63 04 20 5C 54 79 BB 6B A6 C9 69 FD AA 96}
    startup: [9E 2E 59 6D 7B 77 BE 41 91 3C 62 48 5E 3E 8F A9, D9 A0 64 11 F5 E2 4E 7E 05 DB 14 1D 95 63 05 D5]
    expect: {percent: 10, secondary: 20, reverse: true, sends: C1 D7 C8 F9 92 09 7F FD 93 9C DB CD 90 A3 24 02}
  - device: {name: MBB}
    expect: {percent: 10, secondary: 20, sends: FA 52 45 56 08 3F 92 44 8A 39 B5 34 4A 2B A6 F3}
