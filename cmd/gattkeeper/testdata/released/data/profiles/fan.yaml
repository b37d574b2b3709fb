# The simulated fan of devices.yaml. It is no real product.
id: desk-fan
name: Desk fan
match: {name: Desk Fan}
endpoints:
  control: {service: fff0, characteristic: fff1}
outputs:
  - name: fan
    class: body
    steps: 10
    send: {text: "fan {fan}\n"}
stop: {text: "fan 0\n"}
tests:
  - device: {name: Desk Fan}
    expect:
      - {percent: 50, sends: {text: "fan 5\n"}}
