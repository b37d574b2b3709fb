id: sexverse-v1
name: Sexverse (first protocol)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v1, at 8ecb259)

match:
  - name: [LY165A01, LY213A01, LY199B01, LY234A01, LY271A01, LY270A01]
  - {name: [Rex, Cali, Olis], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

# After its length, a frame has three bytes for each motor: its number, its kind and its level.
variants:
  - models: [Sexverse Rex, Sexverse Tadpole, Sexverse Upton, Sexverse Una, Cooxer Bullet Vibe]
    name: [Rex, LY234A01, LY271A01, LY270A01, LY199B01]
    outputs: &vibrate {name: vibrate, class: body, steps: 255, send: "23 07 03 81 03 {vibrate} xor"}
    stop: 23 07 03 81 03 00 xor
  - models: Sexverse Cali
    name: [Cali, LY165A01]
    outputs:
      - {<<: *vibrate, send: "23 07 06 81 03 {vibrate} 82 04 {suck} xor"}
      - {name: suck, class: body, steps: 255, shares: vibrate, note: It is not known whether zero releases the pressure.}
    stop: 23 07 06 81 03 00 82 04 00 xor
  - models: Sexverse Olis
    name: Olis
    outputs:
      - {<<: *vibrate, send: "23 07 09 81 03 {vibrate} 82 03 {vibrate2} 83 06 {rotate} xor"}
      - {name: vibrate2, class: body, steps: 255, shares: vibrate}
      - {name: rotate, class: body, steps: 255, shares: vibrate}
    stop: 23 07 09 81 03 00 82 03 00 83 06 00 xor
  - models: Sexverse BuCUE
    name: LY213A01
    outputs:
      - {<<: *vibrate, send: "23 07 06 81 04 {oscillate} 82 03 {vibrate} xor"}
      - {name: oscillate, class: body, steps: 255, shares: vibrate}
    stop: 23 07 06 81 04 00 82 03 00 xor

tests:
  - device: {name: Rex}
    expect:
      - {percent: 50.2, sends: 23 07 03 81 03 80 25}
      - {percent: 0, sends: 23 07 03 81 03 00 A5}
  - {device: {name: Cali}, expect: {percent: 75.3, secondary: 50.2, sends: 23 07 06 81 03 C0 82 04 80 66}}
  - device: {name: Olis}
    expect:
      - {percent: 75.3, secondary: 50.2, sends: 23 07 09 81 03 C0 82 03 80 83 06 00 EB}
      - {output: rotate, percent: 50.2, sends: 23 07 09 81 03 00 82 03 00 83 06 80 2B}
  - {device: {name: LY213A01}, expect: {percent: 75.3, secondary: 50.2, sends: 23 07 06 81 04 80 82 03 C0 66}}
