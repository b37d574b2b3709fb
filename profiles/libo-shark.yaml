id: libo-shark
name: Libo Shark
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol libo-shark, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/libo/libo-shark.md)
notes:
  - The source's code drives the inflation as a second vibration with three levels. Its protocol page calls those patterns, so they are a hazard here, and run without the vibration.
  - Whether zero lets the air out is not known.
models: Libo Shark

match:
  - {name: ShaYu, endpoint: control}
  - {name: ShaYu, endpoint: second}
endpoints:
  control: {service: "6000", characteristic: "6001"}
  second: {service: "6000", characteristic: "6002"}

outputs:
  - {name: vibrate, class: body, steps: 3, send: "{vibrate * 16}"}
  - name: inflate
    class: hazard
    modes: 3
    send: "{mode}"
    off: "00"
    note: Built-in patterns. They carry no level, so the cap does not bound them.
stop: "00"

tests:
  - device: {name: ShaYu}
    expect:
      - {percent: 67, sends: "20"}
      - {output: inflate, mode: 3, sends: "03"}
