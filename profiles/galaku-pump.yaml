id: galaku-pump
name: Galaku V415
models: Galaku Nebula
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol galaku-pump, at 8ecb259)

match: {name: V415, endpoint: control}
endpoints:
  control: {service: "1000", characteristic: "1001", response: true}

outputs:
  - name: oscillate
    class: body
    steps: 100
    send:
      hex: 23 5A 00 00 01 60 03 {oscillate} {vibrate} 00 00 sum
      scramble: &scramble
        from: 1
        key: >-
          [[0, 24, 152, 247, 165, 61, 13, 41, 37, 80, 68, 70],
          [0, 69, 110, 106, 111, 120, 32, 83, 45, 49, 46, 55],
          [0, 101, 120, 32, 84, 111, 121, 115, 10, 142, 157, 163],
          [0, 197, 214, 231, 248, 10, 50, 32, 111, 98, 13, 10]][previous % 4][index]
        byte: (bitxor(bitxor(byte, 0x23), key) + key) % 256
  - {name: vibrate, class: body, steps: 100, shares: oscillate}
stop: {hex: 23 5A 00 00 01 60 03 00*4 sum, scramble: *scramble}

tests:
  - device: {name: V415}
    expect:
      - {output: vibrate, percent: 50, sends: 23 81 BB AB D2 9B 44 33 ED 43 3B 44}
      - {percent: 75, secondary: 50, sends: 23 81 BB AB D2 9B 44 6A 25 43 3B 81}
      - {percent: 0, sends: 23 81 BB AB D2 9B 44 33 BB A3 3B D2}
