id: amorelie-joy
name: Amorelie Joy
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol amorelie-joy, at 8ecb259)
models: [
  Amorelie Joy Shimmer, Amorelie Joy Move, Amorelie Joy Grow, Amorelie Joy Shuffle, Amorelie Joy Cha-Cha,
  Amorelie Joy Boogie, Amorelie Joy Salsa,
]

match: {name: ["4D01", "4D02", "4D03", "4D04", "4D05", "4D06", "4D07", "4D08", "4D09"], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe3}
startup: "03"

outputs:
  - {name: vibrate, class: body, steps: 100, send: "01 01 {vibrate}"}
stop: 01 01 00

tests:
  - device: {name: "4D01"}
    expect:
      - {percent: 50, sends: 01 01 32}
      - {percent: 100, sends: 01 01 64}
