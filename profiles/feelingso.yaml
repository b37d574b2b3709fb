id: feelingso
name: FeelingSo Flair Feel
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol feelingso, at 8ecb259)
notes: The last two bytes of the frame are fixed, as in the source. It takes the first for the stroke's range, and is unsure of the second.
models: FeelingSo Flair Feel

match: {name: Flair Feel, endpoint: control}
endpoints:
  control: {service: 42410001-0000-0101-0000-736278637a72, characteristic: 42410002-0000-0101-0000-736278637a72}

outputs:
  - {name: vibrate, class: body, steps: 19, send: "AA 40 03 {vibrate} {oscillate} 14 19"}
  - {name: oscillate, class: body, steps: 19, shares: vibrate}
stop: AA 40 03 00 00 14 19

tests:
  - device: {name: Flair Feel}
    expect:
      - {percent: 53, sends: AA 40 03 0A 00 14 19}
      - {percent: 20, secondary: 100, sends: AA 40 03 03 13 14 19}
