id: magic-motion-4
name: Magic Motion (fourth protocol)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol magic-motion-4, at 8ecb259)

match:
  - name: [Magic Sundi, Magic Lotos]
  - {name: [funone, Kegel Coach, nyx, umi, funkegel, bobi2], endpoint: control}
endpoints:
  control:
    service: 78667579-7b48-43db-b8c5-7928a6b0a335
    characteristic: 78667579-a914-49a4-8333-aa3c0cd8fedc
    response: true
stop: 10 FF 04 0A 32 32 00 04 08 00 64 00 04 08 00 64 01

variants:
  - models: [Magic Motion Umi, Magic Motion Bobi]
    name: [umi, bobi2]
    outputs:
      - &vibrate
        name: vibrate
        class: body
        steps: 100
        send: 10 FF 04 0A 32 32 00 04 08 {vibrate} 64 00 04 08 {vibrate2} 64 01
      - {name: vibrate2, class: body, steps: 100, shares: vibrate}
  - models: [
      Magic Motion Bunny, Magic Motion Sundae, Magic Motion Kegel Coach, Magic Motion Lotos, Magic Motion Nyx,
      Magic Motion Crystal,
    ]
    name: [funone, Magic Sundi, Kegel Coach, Magic Lotos, nyx, funkegel]
    outputs:
      <<: *vibrate
      send: 10 FF 04 0A 32 32 00 04 08 {vibrate} 64 00 04 08 {vibrate} 64 01

tests:
  - {device: {name: bobi2}, expect: {percent: 50, secondary: 25, sends: 10FF040A32320004083264000408196401}}
  - {device: {name: nyx}, expect: {percent: 75, sends: 10FF040A32320004084B640004084B6401}}
