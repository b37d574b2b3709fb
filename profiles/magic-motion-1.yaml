id: magic-motion-1
name: Magic Motion (first protocol)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol magic-motion-1, at 8ecb259)
models: [
  Magic Motion Smart Bean, Magic Motion Smart Mini Vibe, Magic Motion Vini, Magic Motion Flamingo, Magic Motion Kegel,
  Magic Motion Dante, Magic Motion Candy, Magic Motion Rise, Magic Motion Wand, Magic Motion Fugu, Magic Motion Xone,
  FitCute Kegel Rejuve, G Vibe Gballs 2, G Vibe Gballs 3, Femometer Lilac, FunTown Caleo,
]

match:
  - name: [Smart Mini Vibe*, Gballs2, GBalls3, FM-LILAC-101]
  - name: [
      Flamingo, Flamingo T, Smart Bean, Smart Bean3, Magic Bean, Magic Cell, Magic Wand, Magic Fugu, Fugu, Fugu2, Xone,
      CBT002,
    ]
    endpoint: control
endpoints:
  control: {service: 78667579-7b48-43db-b8c5-7928a6b0a335, characteristic: 78667579-a914-49a4-8333-aa3c0cd8fedc}

outputs:
  - name: primary
    class: body
    steps: 100
    send: 0B FF 04 0A 32 32 00 04 08 {primary} 64 00
    note: Vibration; on the Xone, oscillation.
stop: 0B FF 04 0A 32 32 00 04 08 00 64 00

tests:
  - {device: {name: Smart Mini Vibe3}, expect: {percent: 20, sends: 0BFF040A3232000408146400}}
