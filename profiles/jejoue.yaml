id: jejoue
name: Je Joue
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol jejoue, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/jejoue)
notes:
  - The two motors share one level, so they are one output here. The source lists two, and at 8ecb259 never runs both.
  - The protocol page gives the two bytes as ASCII digits. This profile sends plain numbers, as the source's code and tests do.
models: Je Joue Nuo

match: {name: Je Joue, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}

outputs:
  - name: vibrate
    class: body
    steps: 5
    modes: 3
    send: "{mode} {vibrate}"
    off: 01 00
    note: Mode 1 runs both motors, 2 the larger, and 3 the smaller.
stop: 01 00

tests:
  - device: {name: Je Joue}
    expect:
      - {percent: 20, sends: 01 01}
      - {percent: 60, mode: 2, sends: 02 03}
      - {percent: 0, mode: 2, sends: 01 00}
