id: xiuxiuda
name: Xiuxiuda
models: Xiuxiuda Lush
left_out:
  - models: Xiuxiuda Lush with suction
    name: XXD-Lush12[3-5]*
    why: One source drives and stops its two motors with other frames, which begin with bytes made from its address.
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol xiuxiuda, at 8ecb259)
  - https://github.com/FunnySaltyFish/aitoy_client (XiuxiudaOfficialProtocol)

match: {name: XXD-Lush*}
endpoints:
  control: {service: 53300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 53300003-0023-4bd4-bbd5-a6920e4c5653}

outputs:
  - name: vibrate
    class: body
    steps: 19
    send: 00 00 00 00 65 3A 30 {vibrate} 64
stop: 00 00 00 00 65 3A 30 00 64

tests:
  - device: {name: XXD-Lush12B-XT}
    expect:
      - {percent: 53, sends: 00 00 00 00 65 3A 30 0A 64}
      - {percent: 79, sends: 00 00 00 00 65 3A 30 0F 64}
