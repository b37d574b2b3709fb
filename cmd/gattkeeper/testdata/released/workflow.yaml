name: band-check
device: Pulse Band
steps:
  - id: firmware
    action: read
    characteristic: firmware_revision
    expect:
      decoded: {firmware_revision: 1.4.2}

  - id: battery
    action: read
    characteristic: battery_level
    expect:
      decoded:
        battery_level: {min: 20}

  - id: pulse
    action: subscribe
    characteristic: heart_rate_measurement
    duration: 2
    expect:
      notifications_at_least: 2
      decoded:
        heart_rate: {min: 40, max: 200}
        sensor_contact: true
