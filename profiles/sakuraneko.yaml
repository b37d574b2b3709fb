id: sakuraneko
name: Sakuraneko
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol sakuraneko, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/sakuraneko)

match: {name: [sakuraneko-01, sakuraneko-02, sakuraneko-03, sakuraneko-04]}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs: &vibrate {name: vibrate, class: body, steps: 100, send: "A1 08 01 00 00 00 64 {vibrate} 00 64 DF 55"}
stop: &stop A1 08 01 00 00 00 64 00 00 64 DF 55

variants:
  - models: Sakuraneko Koikoi
    name: sakuraneko-04
    outputs: [*vibrate, {name: rotate, class: body, steps: 100, send: "A2 08 01 00 00 00 64 {rotate} 00 32 DF 55"}]
    stop: [*stop, A2 08 01 00 00 00 64 00 00 32 DF 55]
  - models: [Sakuraneko Korokoro, Sakuraneko Nukunuku, Sakuraneko Dokidoki]

tests:
  - {device: {name: sakuraneko-01}, expect: {percent: 50, sends: A1080100000064320064DF55}}
  - device: {name: sakuraneko-04}
    expect: {percent: 75, secondary: 50, sends: [A10801000000644B0064DF55, A2080100000064320032DF55]}
