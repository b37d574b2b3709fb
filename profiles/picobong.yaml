id: picobong
name: Picobong
models: [Picobong Blow Hole, Picobong Diver, Picobong Life Guard, Picobong Surfer]
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol picobong, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/picobong)

match:
  - name: [Picobong Male Toy, Picobong Egg, Picobong Ring, Picobong Butt Plug]
  - {name: [Blow hole, Diver, Life guard, Surfer, Egg driver, Surfer_plug], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}

outputs:
  - name: vibrate
    class: body
    steps: 10
    send: 01 01 {vibrate}
    off: &off 01 FF 00
stop: *off

tests:
  - device: {name: Picobong Egg}
    expect:
      - {percent: 50, sends: 01 01 05}
      - {percent: 100, sends: 01 01 0A}
      - {percent: 0, sends: 01 FF 00}
