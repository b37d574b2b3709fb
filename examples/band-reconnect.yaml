# yaml-language-server: $schema=../schemas/workflow.schema.json
# gattkeeper --radio demo run examples/band-reconnect.yaml
name: band-reconnect
device: Pulse Band
steps:
  - id: measuring
    action: wait
    characteristic: heart_rate_measurement
    until: &contact
      decoded: {sensor_contact: true}
    deadline: 5s

  - id: reconnect
    action: reconnect

  - id: measuring-again
    action: wait
    characteristic: heart_rate_measurement
    until: *contact
    deadline: 5s
