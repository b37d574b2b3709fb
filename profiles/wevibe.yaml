id: wevibe
name: We-Vibe (4-bit levels)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol wevibe, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/we-vibe)
  - https://github.com/buttplugio/buttplug/commit/c2c50c7f (the burst)
notes:
  - >-
    buttplug starts each connection with a short burst at level 9, which is left out. Without it, the 4 Plus is reported
    to disconnect unless it is driven soon after pairing.
  - A motor is reported to run even at level 0 unless its bit is cleared. buttplug leaves both bits set.

match:
  - {name: &one_motor [Bloom, Ditto, Jive, Pivot, Rave, Verge, Wish], endpoint: control}
  - {name: &two_motors [Cougar, 4 Plus, 4_Plus, 4plus, Classic, Gala, Nova, Sync], endpoint: control}
endpoints:
  control: {service: f000bb03-0451-4000-b000-000000000000, characteristic: f000c000-0451-4000-b000-000000000000, response: true}
stop: &off 0F 00*7

variants:
  - models: [We-Vibe Bloom, We-Vibe Ditto, We-Vibe Jive, We-Vibe Pivot, We-Vibe Rave, We-Vibe Verge, We-Vibe Wish]
    name: *one_motor
    outputs:
      - &vibrate
        name: vibrate
        class: body
        steps: 15
        send: 0F 03 00 {vibrate * 16 + vibrate} 00 03 00 00
        off: *off
  - models: [We-Vibe 4 Plus, We-Vibe Classic, We-Vibe Gala, We-Vibe Nova, We-Vibe Sync]
    name: *two_motors
    outputs:
      - <<: *vibrate
        send: 0F 03 00 {vibrate * 16 + vibrate2} 00 {2 * min(vibrate, 1) + min(vibrate2, 1)} 00 00
      - {name: vibrate2, class: body, steps: 15, shares: vibrate}

tests:
  - device: {name: Ditto}
    expect:
      - {percent: 20, sends: 0F03003300030000}
      - {percent: 0, sends: 0F00000000000000}
  - device: {name: 4 Plus}
    expect:
      - {percent: 20, secondary: 100, sends: 0F03003F00030000}
      - {percent: 100, sends: 0F0300F000020000}
      - {output: vibrate2, percent: 50, sends: 0F03000700010000}
