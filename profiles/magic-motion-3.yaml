id: magic-motion-3
name: LoveLife Krush
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol magic-motion-3, at 8ecb259)
models: LoveLife Krush

match: {name: Krush, endpoint: control}
endpoints:
  control: {service: 78667579-7b48-43db-b8c5-7928a6b0a335, characteristic: 78667579-a914-49a4-8333-aa3c0cd8fedc}

outputs:
  - {name: vibrate, class: body, steps: 77, send: "0B FF 04 0A 46 46 00 04 08 {vibrate} 64 00"}
stop: 0B FF 04 0A 46 46 00 04 08 00 64 00

tests:
  - device: {name: Krush}
    expect:
      - {percent: 51, sends: 0BFF040A4646000408276400}
      - {percent: 76, sends: 0BFF040A46460004083A6400}
