id: activejoy
name: IntoYou ActiveJoy
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol activejoy, at 8ecb259)
notes: The source says that the frame's second byte chooses the output, and that 05 is electrical. Only 01, vibration, is sent.
models: IntoYou Remote Egg Vibrator

match: {name: SS-TD-YDTD-001}
endpoints:
  control: {service: f0b0, characteristic: f0b1}

outputs:
  - {name: vibrate, class: body, steps: 255, send: "B0 01 00 00 {vibrate > 0} {vibrate}"}
stop: B0 01 00 00 00 00

tests:
  - device: {name: SS-TD-YDTD-001}
    expect:
      - {percent: 50.2, sends: B0 01 00 00 01 80}
      - {percent: 0, sends: B0 01 00 00 00 00}
