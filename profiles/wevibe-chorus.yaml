id: wevibe-chorus
name: We-Vibe Chorus and Sync
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol wevibe-chorus, at 8ecb259)
  - https://github.com/FunnySaltyFish/aitoy_client (WeVibeSyncLiteProtocol.kt)
notes:
  - >-
    buttplug gives the Sync Lite 30 levels. The other source reads the same byte as two levels of 15, where 16 would be
    weaker than 15. The profile uses 15, so 100% may be half of what it can do.

match: {name: [Chorus, skeena, Sync 2, Sync O, Sync Lite], endpoint: control}
endpoints:
  control: {service: f000bb03-0451-4000-b000-000000000000, characteristic: f000c000-0451-4000-b000-000000000000, response: true}
stop: &off 0F 00*7

variants:
  - models: We-Vibe Sync O
    name: Sync O
    outputs: &only
      name: vibrate
      class: body
      steps: 30
      send: 0F 03 00 {vibrate} {vibrate} 03 00 00
      off: *off
  - {models: We-Vibe Sync Lite, name: Sync Lite, outputs: {<<: *only, steps: 15}}
  - models: [We-Vibe Chorus, We-Vibe Sync 2]
    name: [Chorus, skeena, Sync 2]
    outputs:
      - <<: *only
        send: 0F 03 00 {vibrate} {vibrate2} {min(vibrate, 1) + 2 * min(vibrate2, 1)} 00 00
      - {name: vibrate2, class: body, steps: 30, shares: vibrate}

tests:
  - {device: {name: Sync O}, expect: {percent: 100, sends: 0F 03 00 1E 1E 03 00 00}}
  - {device: {name: Sync Lite}, expect: {percent: 100, sends: 0F 03 00 0F 0F 03 00 00}}
  - device: {name: Chorus}
    expect:
      - {percent: 50, secondary: 27, sends: 0F 03 00 0F 08 03 00 00}
      - {percent: 0, secondary: 50, sends: 0F 03 00 00 0F 02 00 00}
      - {percent: 0, secondary: 0, sends: 0F 00 00 00 00 00 00 00}
