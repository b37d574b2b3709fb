id: magic-motion-2
name: Magic Motion (second protocol)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol magic-motion-2, at 8ecb259)

match:
  - {name: &one_motor [Lipstick, Sword, Curve, funwand], endpoint: control}
  - {name: &two_motors [Eidolon, Solstice X, CBT001], endpoint: control}
endpoints:
  control: {service: 78667579-7b48-43db-b8c5-7928a6b0a335, characteristic: 78667579-a914-49a4-8333-aa3c0cd8fedc}
stop: 10 FF 04 0A 32 0A 00 04 08 00 64 00 04 08 00 64 01

variants:
  - models: [Magic Motion Awaken, Magic Motion Equinox, Magic Motion Solstice, Magic Motion Zenith]
    name: *one_motor
    outputs: &primary
      name: primary
      class: body
      steps: 100
      send: 10 FF 04 0A 32 0A 00 04 08 {primary} 64 00 04 08 00 64 01
  - models: [Magic Motion Eidolon, Magic Motion Solstice X, FunTown Jive]
    name: *two_motors
    outputs:
      - <<: *primary
        send: 10 FF 04 0A 32 0A 00 04 08 {primary} 64 00 04 08 {secondary} 64 01
      - {name: secondary, class: body, steps: 100, shares: primary, note: "Vibration; on the CBT001, oscillation."}

tests:
  - {device: {name: Lipstick}, expect: {percent: 20, sends: 10FF040A320A0004081464000408006401}}
  - {device: {name: Eidolon}, expect: {percent: 20, secondary: 50, sends: 10FF040A320A0004081464000408326401}}
