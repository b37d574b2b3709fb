id: galaku
name: Galaku
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol galaku, at 8ecb259)
notes:
  - The battery is not read, since the source has its decoder for the reply turned off.
  - The source lists TFF1 both with two vibration motors and with oscillation first. The frames are the same.
  - Whether zero releases the Aurora's suction is not known.

match:
  - name: [
      A073, A531, AC695X_1(BLE), AX05, BGCD, BGQS, BGSF, BGZY, CYX2, D358, D402, DT01, G123, G12B, G12D, G171, G202,
      G203, G204, G20B, G213, G228, G23A, G29C, G29D, G302, G304, G307, G310, G312, G314, G315, G317, G320, G321,
      G322, G326, G331, G335, G336, G339, G341, G348, G349, G354, G355, G403, G407, G40A, G43A, G901, G912, G913,
      GK03, GK25, GK27, GKML, GLMT, GX07, GX16, GX17, GX21, GX22, GX23, GX25, GX26, GX27, GX29, GX33, GX39, GX85,
      K107, K108, K109, K112, K113, K118, K120, K12A, K12B, K12C, K311, KWL2, LL18, MD19, QCPW, QCSW, QCVW, QD48,
      RC31, SN80, TFF1, TFG1, TFHL, TFKL, TFMM, TXHL, TXKL, TXMM, WSXK, YXSJ,
    ]
    endpoint: control
endpoints:
  control: {service: "1000", characteristic: "1001"}

variants:
  - models: [
      Galaku Shana, Galaku Miya, Galaku Capsule lipstick, Galaku Vitality Cat, Galaku Phantom X,
      Galaku Vitality Strawberry, Galaku Little Magic Box, Galaku Little Whale, Galaku Happy Vibrator,
      Galaku Xiaobao Beans, Galaku Capsule Vibrator, Galaku Ice cone miniAV stick, Galaku mini ice cream cone,
      Galaku Shia's Collar, Galaku The Second Generation of Vitality Bird, Galaku Octopus glans massager,
      Galaku Alice, Galaku Unicorn Butt Plug, Galaku Ace, Galaku Little cute turtle, Galaku Little Bullet,
      Galaku Joy Vibrator, Galaku Bowling, Galaku Mixin Controller, Galaku Hua Chao Brush, Galaku 花sai,
      Galaku Dream Vibration, Galaku Rogue Rabbit, Galaku Suck the vibrator, Galaku Donut, Galaku Ballet Vibrator,
      Galaku Flirting Pen, Galaku Ball vibrator, Galaku Cyberpunk Airplane Cup, Galaku Vitality Cute Pet,
      Galaku Little gourd vibrating egg, Galaku little kitten, Galaku Little Dinosaur, Galaku Bell sucking,
      Galaku Ring vibration, Galaku Erection Booster, Galaku Gyoyo-G (meaning Yue-little gourd),
      Galaku Gyoyo (meaning joy), Galaku Pinky stick, Galaku Little Turtle Stick, Galaku Xiao Xian Wan, Galaku Mitang,
      Secret Lover Simon, Secret Lover Betty, Secret Lover Kevin, Adorime Wearable Egg Vibrator,
      Adorime Male Masturbator, Adorime Penis Vibrator, Adorime Anal Vibrator, Adorime Chastity Cage,
      Adorime Penis Helmet Vibrator, Adorime Pink Touch, Galaku Cannon-GT, Galaku Phantom PLUS,
      Galaku Dimension No. 1, Galaku Starry Sky CUP,
    ]
    name: [
      GX85, GX07, GX17, GX21, GX22, GX16, GX29, GX23, GX25, GX26, GK03, GX39, G321, G304, G336, G331, G326, G335,
      G341, G355, G349, G407, G204, G171, G12D, G123, G23A, A073, GLMT, G901, G912, G20B, K112, G202, K118, K107,
      G203, TXHL, TXMM, TXKL, K108, K109, KWL2, TFHL, TFMM, TFKL, K120, K12A, K12C, LL18, CYX2, RC31, MD19, QD48,
      BGSF, BGQS, AX05, DT01, BGZY, A531, GK27, GX27, GK25, GX33, WSXK,
    ]
    outputs:
      name: vibrate
      class: body
      steps: 100
      send:
        hex: 23 5A 00 00 01 31 {vibrate} 00*4 sum
        scramble: &scramble
          from: 1
          key: >-
            [[0, 24, 152, 247, 165, 61, 13, 41, 37, 80, 68, 70],
            [0, 69, 110, 106, 111, 120, 32, 83, 45, 49, 46, 55],
            [0, 101, 120, 32, 84, 111, 121, 115, 10, 142, 157, 163],
            [0, 197, 214, 231, 248, 10, 50, 32, 111, 98, 13, 10]][previous % 4][index]
          byte: (bitxor(bitxor(byte, 0x23), key) + key) % 256
    stop: {hex: 23 5A 00 00 01 31 00*5 sum, scramble: *scramble}
  - models: [
      Galaku Little Devil, Galaku Vitality Octopus II, Galaku Little Dolphin, Galaku Unicorn, Galaku Freya,
      Galaku Flower Season, Galaku Little Rubik's Cube, Galaku Small powder cake, Galaku Milly,
      Galaku Rhinoceros Back Court, Galaku Unicorn II, Galaku Phantom, Galaku Scepter AV Stick,
      Galaku Classic vibration-absorbing AV state, Galaku New series of vibrators, Galaku Little Turtle Stick,
      Kisstoy Lost (Vibrating), Kisstoy Lost (Sucking), Kisstoy Lost (Insertable),
      Adorime G-spot Rabbit Dildo Vibrator, Adorime Backy, Adorime Cock Ring,
    ]
    name: [
      G302, G314, G228, G315, K311, G12B, G29C, G29D, GKML, G348, G913, G213, G310, K113, D358, G322, D402, G40A,
      G403, G43A, K12B, QCVW, QCSW, QCPW, SN80, BGCD, YXSJ,
    ]
    outputs:
      - {name: vibrate, class: body, steps: 100, send: {hex: "23 5A 00 00 01 40 03 {vibrate} {vibrate2} 00 00 sum", scramble: *scramble}}
      - {name: vibrate2, class: body, steps: 100, shares: vibrate}
    stop: &both_off {hex: 23 5A 00 00 01 40 03 00*4 sum, scramble: *scramble}
  - models: [
      Galaku Zaku Aircraft Cup, Galaku Mecha, Galaku Athena, Galaku Queen Bee Gun, Galaku Armoured-ONE,
      Galaku F1 Aircraft Cup,
    ]
    name: [G317, G312, G320, G307, G354, TFF1]
    outputs:
      - {name: oscillate, class: body, steps: 100, send: {hex: "23 5A 00 00 01 40 03 {oscillate} {vibrate} 00 00 sum", scramble: *scramble}}
      - {name: vibrate, class: body, steps: 100, shares: oscillate}
    stop: *both_off
  - models: [Galaku Rhino Prostate Massager]
    name: [G339]
    outputs:
      - {name: vibrate, class: body, steps: 100, send: {hex: "23 5A 00 00 01 40 03 {vibrate} {rotate} 00 00 sum", scramble: *scramble}}
      - {name: rotate, class: body, steps: 100, shares: vibrate}
    stop: *both_off
  - models: [Galaku Aurora Aircraft Cup]
    name: [TFG1]
    outputs:
      - {name: vibrate, class: body, steps: 100, send: {hex: "23 5A 00 00 01 40 03 {vibrate} {suck} 00 00 sum", scramble: *scramble}}
      - {name: suck, class: body, steps: 100, shares: vibrate}
    stop: *both_off
  - models: [Galaku Vision]
    name: [AC695X_1(BLE)]
    outputs: {name: vibrate, class: body, steps: 100, send: "AA 01 0A 03 {vibrate} {vibrate > 0} 00*10"}
    stop: AA 01 0A 03 00*12

tests:
  - device: {name: GX21}
    expect:
      - {percent: 100, sends: 23 81 BB AB D2 EC 57 23 BB A3 3B 44}
      - {percent: 0, sends: 23 81 BB AB D2 EC 3B 23 BB A3 3B 90}
  - device: {name: G302}
    expect: &two_levels {percent: 50, secondary: 20, sends: 23 81 BB AB D2 7B 44 61 47 A3 3B 38}
  - {device: {name: G317}, expect: *two_levels}
  - {device: {name: G339}, expect: *two_levels}
  - {device: {name: TFG1}, expect: *two_levels}
  - {device: {name: AC695X_1(BLE)}, expect: {percent: 50, sends: AA 01 0A 03 32 01 00*10}}
