id: fitness-machine
name: Fitness machines with a control point (FTMS)
confidence: medium
sources:
  - https://github.com/zacharyedwardbull/pycycling (pycycling/ftms_parsers/control_point.py, at 7d80ae2)
  - https://github.com/dudanov/python-pyftms (src/pyftms/models/control_point.py, at 2d60298)
  - https://github.com/dvmarinoff/Auuki/issues/71 (the size of a resistance level)
  - https://github.com/NordicSemiconductor/bluetooth-numbers-database (Fitness Machine Control Point)
notes:
  - A stop sets the trainer's lowest load. It cannot stop a flywheel, or the rider.
  - Trainers differ on whether a resistance level has one byte or two. It is sent as two if the trainer's range needs
    them. A trainer that wants the other size may refuse it.
  - A trainer that takes a target power is stopped with its lowest one. That ends a resistance only if it follows its
    last target, of either kind.
  - Only ranges of six bytes are understood. With a resistance range of another size, a request for resistance fails.
  - The tests' ranges are made up, in the standard's layout.
left_out:
  - models: FTMS bikes that take no target power and give no resistance range
    why: No cap can bound a resistance whose range is not known. Reading and listening stay open.
  - models: FTMS treadmills
    why: A belt that starts or stops can throw the person on it. Reading and listening stay open.
  - models: [FTMS rowers, FTMS cross trainers, FTMS climbers]
    why: Their controls are not known to set only a load. Reading and listening stay open.

match: {endpoint: control}
endpoints:
  control: {service: "1826", characteristic: 2ad9, response: true}
  features: {service: "1826", characteristic: 2acc}
  power_range: {service: "1826", characteristic: 2ad8}
  resistance_range: {service: "1826", characteristic: 2ad6}
  bike_data: {service: "1826", characteristic: 2ad2}
  # A machine that has one of these is no bike, even if it gives a bike's data too.
  other_machine:
    - {service: "1826", characteristic: 2acd} # treadmill
    - {service: "1826", characteristic: 2ace} # cross trainer
    - {service: "1826", characteristic: 2acf} # step climber
    - {service: "1826", characteristic: 2ad0} # stair climber
    - {service: "1826", characteristic: 2ad1} # rower
  cycling_power: {service: "1818", characteristic: 2a63}
  speed_and_cadence: {service: "1816", characteristic: 2a5b}
  heart_rate: {service: 180d, characteristic: 2a37}
readable: [bike_data, cycling_power, speed_and_cadence, heart_rate]
# The targets that the machine takes: 4 is resistance, and 8 is power.
product: {from: features, at: 4, type: u32le}

startup:
  - {when: has_power_range, read: power_range, keep: watts}
  - {when: &has_watts len(watts) == 6, hex: "{watts}", keep: least_watts, number: {at: 0, type: s16le}}
  - {when: *has_watts, hex: "{watts}", keep: most_watts, number: {at: 2, type: s16le}}
  - {when: has_resistance_range, read: resistance_range, keep: loads}
  - {when: &has_loads len(loads) == 6, hex: "{loads}", keep: least_load, number: {at: 0, type: s16le}}
  - {when: *has_loads, hex: "{loads}", keep: most_load, number: {at: 2, type: s16le}}
  - {when: *has_loads, hex: "{loads}", keep: load_step, number: {at: 4, type: u16le}}
  # Request Control
  - hex: "00"
    reply: &reply
      from: control
      prefix: 80 00
      status:
        at: 2
        accepted: 1
        refused: {2: it is not supported, 3: the value is not valid, 4: it failed, 5: another app has control}

variants:
  - models: FTMS smart trainers and bikes with target power and resistance
    when: has_bike_data and not has_other_machine and has_resistance_range and bitand(product_id, 12) == 12
    outputs:
      - &power
        name: power
        class: body
        steps: 100
        value: "level == 0 ? 0 : max(least_watts, min(5 * level, most_watts > 0 ? most_watts : 500))"
        send:
          - &set_power {when: power > 0, hex: "05 {power as s16le}", reply: &power_reply {<<: *reply, prefix: 80 05}}
          - &set_load
            when: power == 0 and most_load > 0 and most_load <= 255
            hex: 04 {resistance}
            reply: &load_reply {<<: *reply, prefix: 80 04}
          - &set_wide_load {when: power == 0 and most_load > 255, hex: "04 {resistance as s16le}", reply: *load_reply}
        "off": &least_power {hex: "05 {max(least_watts, 0) as s16le}", reply: *power_reply}
        note: Target power, at 5 W for each percent.
      - name: resistance
        class: body
        steps: 100
        value: &load >-
          max(least_load, 0) +
          max(load_step, 1) * floor(max(most_load - max(least_load, 0), 0) * level / 100 / max(load_step, 1))
        shares: power
        alone: true
        note: A share of the trainer's range. It cannot be set together with power.
    stop: *least_power
  - models: FTMS smart trainers and bikes with target power
    when: has_bike_data and not has_other_machine and bitand(product_id, 8) != 0
    outputs: {<<: *power, send: *set_power}
    stop: *least_power
  - models: FTMS smart trainers and bikes with resistance
    when: has_bike_data and not has_other_machine and has_resistance_range and bitand(product_id, 4) != 0
    outputs:
      name: resistance
      class: body
      steps: 100
      value: *load
      send:
        - {<<: *set_load, when: &narrow most_load > 0 and most_load <= 255}
        - {<<: *set_wide_load, when: &wide most_load > 255}
      note: A share of the trainer's range.
    stop:
      - {when: *narrow, hex: "04 {max(least_load, 0)}", reply: *load_reply}
      - {when: *wide, hex: "04 {max(least_load, 0) as s16le}", reply: *load_reply}

tests:
  - device: &trainer
      name: Trainer
      lacks: other_machine
      values: {features: 02 40 00 00 0C 00 00 00, power_range: 00 00 D0 07 01 00, resistance_range: 00 00 E8 03 0A 00}
      notifies:
        - {from: control, after: "00", value: 80 00 01}
        - {from: control, after: "04", value: 80 04 01}
        - {from: control, after: "05", value: 80 05 01}
    startup: "00"
    expect:
      - {percent: 20, sends: 05 64 00}
      - {output: resistance, percent: 30, sends: 04 2C 01}
      - {output: resistance, percent: 0, sends: 05 00 00}
  - device:
      <<: *trainer
      lacks: [other_machine, resistance_range]
      values: {features: 02 40 00 00 08 00 00 00, power_range: 19 00 90 01 05 00}
    expect: [{percent: 100, sends: 05 90 01}, {percent: 0, sends: 05 19 00}]
  - device:
      <<: *trainer
      lacks: [other_machine, resistance_range]
      values: {features: 02 40 00 00 0C 00 00 00, power_range: 00 00 D0 07 01 00}
    expect: {percent: 20, sends: 05 64 00}
  - device:
      <<: *trainer
      lacks: [other_machine, power_range]
      values: {features: 02 40 00 00 04 00 00 00, resistance_range: 0A 00 F0 00 0A 00}
    expect: [{percent: 50, sends: 04 78}, {percent: 0, sends: 04 0A}]
