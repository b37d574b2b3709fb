id: nobra
name: Nobra
models: Nobra's Silicone Dreams digital control box
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol nobra, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/nobra)
notes: The box starts its stored setting five seconds after it is switched on. Start-up turns that off.

match: {name: [NobraControl*, Nobra Control*]}
endpoints:
  control: {service: abf0, characteristic: abf1}
startup: "70"

outputs:
  - name: vibrate
    class: body
    steps: 15
    send: "{96 + vibrate}"
    off: &off "70"
stop: *off

tests:
  - device: {name: NobraController}
    expect:
      - {percent: 54, sends: "68"}
      - {percent: 100, sends: 6F}
      - {percent: 0, sends: "70"}
