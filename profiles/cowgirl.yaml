id: cowgirl
name: The Cowgirl
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol cowgirl, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/cowgirl)
notes: The source's code sends levels up to 255, but the motors are reported to reach full speed near 144. So 100% is 144 here.
models: [The Cowgirl, The Unicorn]

match: {name: [THE COWGIRL, THE UNICORN]}
endpoints:
  control: {service: fe00, characteristic: fe01, response: true}

outputs:
  - {name: vibrate, class: body, steps: 144, send: "00 01 {vibrate} {rotate}"}
  - {name: rotate, class: body, steps: 144, shares: vibrate}
stop: 00 01 00 00

tests:
  - device: {name: THE COWGIRL}
    expect:
      - {percent: 89, sends: 00 01 80 00}
      - {percent: 50, secondary: 100, sends: 00 01 48 90}
