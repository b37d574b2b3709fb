id: cueme
name: Cueme
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol cueme, at 8ecb259)
  - https://github.com/buttplugio/stpihkal/issues/22
  - https://github.com/buttplugio/buttplug-csharp (CuemeProtocol.cs, at ebc8042)
notes: The sources disagree on the battery's scale, so it is not decoded.

match: {name: FUNCODE_*, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
stop: "00"

variants:
  - models: [Cueme men's underwear, Cueme bra]
    name: "FUNCODE_*_[12]"
    outputs: &vibrate
      name: vibrate
      class: body
      steps: 15
      modes: 8
      send: "{mode * 16 + vibrate}"
      off: "00"
      note: One motor runs at a time, and the mode chooses it.
  - models: Cueme women's underwear
    name: FUNCODE_*_3
    outputs: {<<: *vibrate, modes: 4}

tests:
  - device: {name: FUNCODE_EBD8A0CFE5E0_2}
    expect:
      - {percent: 20, sends: "13"}
      - {percent: 100, mode: 8, sends: 8F}
      - {percent: 0, sends: "00"}
  - {device: {name: FUNCODE_5BBDA0CFE5E0_3}, expect: {percent: 40, mode: 4, sends: "46"}}
