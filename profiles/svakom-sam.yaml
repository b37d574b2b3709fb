id: svakom-sam
name: SVAKOM Sam Neo
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-sam, at 8ecb259)
  - https://github.com/buttplugio/stpihkal/issues/146
notes:
  - Its control service is also a firmware-update service, so a raw write needs that unlock too.
  - One revision vibrates at a single speed, whatever it is sent, so it has one step.
  - Whether zero releases the suction is not known.

match:
  - {name: Sam Neo, endpoint: control}
  - {name: Sam Neo, endpoint: speed_control}
endpoints:
  control: {service: ae00, characteristic: ae01}
  replies: {service: ae00, characteristic: ae02}
  # These two only tell the revisions apart.
  speed_control: {service: ae00, characteristic: ae10}
  update: {service: ffac, characteristic: ffb4}
startup: {subscribe: replies}

variants:
  - models: SVAKOM Sam Neo (second generation)
    when: has_speed_control
    outputs:
      - &vibrate {name: vibrate, class: body, steps: 10, send: "12 01 03 00 04 {vibrate}", "off": 12 01 03 00 00 00}
      - &suck
        name: suck
        class: hazard
        steps: 1
        send: 12 06 01 {suck}
        note: The first of its suction patterns. That has no level, so it needs a cap of 100%.
    stop: &stop [12 01 03 00 00 00, 12 06 01 00]
  - models: SVAKOM Sam Neo (single speed)
    when: has_update
    outputs: [{<<: *vibrate, steps: 1}, *suck]
    stop: *stop
  - models: SVAKOM Sam Neo
    outputs: [{name: vibrate, class: body, steps: 10, send: "12 01 03 00 05 {vibrate}"}, *suck]
    stop: [12 01 03 00 05 00, 12 06 01 00]

tests:
  - {device: {name: Sam Neo}, expect: {percent: 50, secondary: 100, sends: [12 01 03 00 04 05, 12 06 01 01]}}
  - {device: {name: Sam Neo, lacks: speed_control}, expect: {percent: 100, sends: 12 01 03 00 04 01}}
  - {device: {name: Sam Neo, lacks: [speed_control, update]}, expect: {percent: 50, sends: 12 01 03 00 05 05}}
