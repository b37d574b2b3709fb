id: sensee-v2
name: Sensee (second protocol)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol sensee-v2, at 8ecb259)
notes: Whether zero releases the suction is not known.

match:
  name: [
    CCPA10S2, CCPA18S5, Easylive NO8 Cup, CTY508S5, CTY916S4, PTYB22S2, CCP322S5, CTY823S5, "qingnan#16", CCPB22S5,
    CCP324S2,
  ]
endpoints:
  control: {service: fff0, characteristic: fff5}

# Each frame repeats the kind of device that the control characteristic holds.
startup:
  - {read: control, keep: details}
  - {hex: "{len(details) > 6 and details[6] != 0 ? details[6] : 0x65}", keep: kind}

# A frame counts its groups. Each group is its function (00 vibration, 01 oscillation, 02 suction), 01 01, and a level.
variants:
  - models: [Sensee Capsule, Sensee Astronaut, Sensee Moonlight, Sensee Little Seahorse]
    name: [CCPA10S2, CCPA18S5, PTYB22S2, CTY823S5]
    outputs:
      - {name: vibrate, class: body, steps: 100, send: "55 AA F0 02 00 length {kind} F1 02 000101 {vibrate} 020101 {suck} 00 00"}
      - &suck {name: suck, class: body, steps: 100, shares: vibrate}
    stop: 55 AA F0 02 00 length {kind} F1 02 000101 00 020101 00 00 00
  - models: [Sensee No8, Easylive Vader, Easylive Gamer, Sensee Voice-Interactive Vibrator, Sensee Dream Stick]
    name: [Easylive NO8 Cup, CCP322S5, CCP324S2, CTY508S5, CTY916S4]
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send: 55 AA F0 02 00 length {kind} F1 02 000101 {vibrate} 010101 {oscillate} 00 00
      - &oscillate {name: oscillate, class: body, steps: 100, shares: vibrate}
    stop: 55 AA F0 02 00 length {kind} F1 02 000101 00 010101 00 00 00
  - models: Sensee Markel
    name: CCPB22S5
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send: 55 AA F0 02 00 length {kind} F1 03 000101 {vibrate} 010101 {oscillate} 020101 {suck} 00 00
      - *oscillate
      - *suck
    stop: 55 AA F0 02 00 length {kind} F1 03 000101 00 010101 00 020101 00 00 00
  - models: "Qingnan #16"
    name: "qingnan#16"
    outputs: {name: suck, class: body, steps: 100, send: "55 AA F0 02 00 length {kind} F1 01 020101 {suck} 00 00"}
    stop: 55 AA F0 02 00 length {kind} F1 01 020101 00 00 00

tests:
  - device: {name: CCPA10S2, values: &details {control: 55 AA F0 02 01 0A 66 FA 01 00 00 01 FF 05 A6}}
    expect: {percent: 90, secondary: 50, sends: 55 AA F0 02 00 0D 66 F1 02 00 01 01 5A 02 01 01 32 00 00}
  - device: {name: CCP322S5, values: {control: "00"}}
    expect: {percent: 90, secondary: 50, sends: 55 AA F0 02 00 0D 65 F1 02 00 01 01 5A 01 01 01 32 00 00}
  - device: {name: CCPB22S5, values: *details}
    expect:
      levels: {vibrate: 10, oscillate: 20, suck: 30}
      sends: 55 AA F0 02 00 11 66 F1 03 00 01 01 0A 01 01 01 14 02 01 01 1E 00 00
  - device: {name: "qingnan#16", values: *details}
    expect: {percent: 50, sends: 55 AA F0 02 00 09 66 F1 01 02 01 01 32 00 00}
