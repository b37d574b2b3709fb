id: sexverse-v4
name: Sexverse (fourth protocol)
models: [Sexverse G1, Sexverse Black Knight, Sexverse Dark Knight, VVD Vkini]
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v4, at 8ecb259)

match:
  - name: [CFG1 vibrator, HJ2024N01]
  - {name: [BC1847, BC1816], endpoint: control}
endpoints:
  control:
    - {service: bca2, characteristic: bc21, response: true}
    - {service: cfa2, characteristic: cf21, response: true}
    - {service: dba2, characteristic: db21, response: true}

outputs:
  - name: vibrate
    class: body
    steps: 99
    send: BB 01 {vibrate} 66
stop: BB 01 00 66

tests:
  - device: {name: HJ2024N01}
    expect:
      - {percent: 51, sends: BB 01 32 66}
      - {percent: 100, sends: BB 01 63 66}
