id: wevibe-8bit
name: We-Vibe (8-bit levels)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol wevibe-8bit, at 8ecb259)

match:
  - {name: &one_of_12 [Moxie, Jive 2], endpoint: control}
  - {name: &one_of_22 [Melt, Melt 2, Wand, Wand 2], endpoint: control}
  - {name: &one_of_27 [Bond, Nelson], endpoint: control}
  - {name: &two_of_12 [Vector], endpoint: control}
  - {name: &two_of_27 [Nova2, Nova_2, Nova 2], endpoint: control}
endpoints:
  control: {service: f000bb03-0451-4000-b000-000000000000, characteristic: f000c000-0451-4000-b000-000000000000, response: true}
stop: &off 0F 00*7

variants:
  - models: [We-Vibe Moxie, We-Vibe Jive 2]
    name: *one_of_12
    outputs: &only
      name: vibrate
      class: body
      steps: 12
      send: 0F 03 00 {vibrate + 3} {vibrate + 3} 03 00 00
      off: *off
  - models: [We-Vibe Melt, We-Vibe Melt 2, We-Vibe Wand, We-Vibe Wand 2]
    name: *one_of_22
    outputs: {<<: *only, steps: 22}
  - {models: We-Vibe Bond, name: *one_of_27, outputs: {<<: *only, steps: 27}}
  - models: We-Vibe Vector
    name: *two_of_12
    outputs:
      - &first
        <<: *only
        send: 0F 03 00 {vibrate2 + 3} {vibrate + 3} {min(vibrate, 1) + 2 * min(vibrate2, 1)} 00 00
      - &second {name: vibrate2, class: body, steps: 12, shares: vibrate}
  - {models: We-Vibe Nova 2, name: *two_of_27, outputs: [{<<: *first, steps: 27}, {<<: *second, steps: 27}]}

tests:
  - {device: {name: Moxie}, expect: {percent: 50, sends: 0F03000909030000}}
  - {device: {name: Melt}, expect: {percent: 100, sends: 0F03001919030000}}
  - {device: {name: Bond}, expect: {percent: 20, sends: 0F03000808030000}}
  - device: {name: Vector}
    expect:
      - {percent: 50, sends: 0F03000309010000}
      - {percent: 0, secondary: 100, sends: 0F03000F03020000}
      - {percent: 0, secondary: 0, sends: 0F00000000000000}
  - {device: {name: Nova 2}, expect: {percent: 100, secondary: 20, sends: 0F0300081E030000}}
