id: xuanhuan
name: Xuanhuan
models: Xuanhuan Quxin
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol xuanhuan, at 8ecb259)

match: {name: QUXIN, endpoint: control}
endpoints:
  control: {service: fffe, characteristic: fe02, response: true}
keepalive: 300ms

outputs:
  - name: vibrate
    class: body
    steps: 10
    send: 03 02 00 {vibrate}
stop: 03 02 00 00

tests:
  - device: {name: QUXIN}
    expect:
      - {percent: 50, sends: 03 02 00 05}
      - {percent: 10, sends: 03 02 00 01}
