id: patoo
name: Patoo
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol patoo, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/patoo)
  - https://github.com/buttplugio/buttplug/blob/ad674a9d/buttplug/src/server/device/protocol/patoo.rs (both motors at once)
notes:
  - >-
    buttplug's documentation gives other values for the mode byte than its code, which was tried on three models. The
    profile follows the code.
  - The Devil's two motors have one level between them. If both are asked for, both run at the lower of the two.

match:
  - {name: &names [PTVEA*, PBT*, PCS*, PHT*], endpoint: control}
  - {name: *names, endpoint: mode}
endpoints:
  control: {service: &service f000aa64-0451-4000-b000-000000000000, characteristic: f000aa68-0451-4000-b000-000000000000, response: true}
  mode: {service: *service, characteristic: f000aa65-0451-4000-b000-000000000000, response: true}
stop: &off ["00", {to: mode, hex: "00"}]

variants:
  - models: [Patoo Carrot, Patoo Vibrator, Patoo Bean Sprout]
    name: [PTVEA*, PCS*, PHT*]
    outputs: &vibrate {name: vibrate, class: body, steps: 100, send: ["{vibrate}", {to: mode, hex: "04"}], off: *off}
  - models: Patoo Devil
    name: PBT*
    outputs:
      - <<: *vibrate
        send:
          - "{min(vibrate, vibrate2) > 0 ? min(vibrate, vibrate2) : max(vibrate, vibrate2)}"
          - {to: mode, hex: "{4 * min(vibrate, 1) + 128 * min(vibrate2, 1)}"}
      - name: vibrate2
        class: body
        steps: 100
        shares: vibrate
        note: While both motors run, both have the lower of their two levels.

tests:
  - {device: {name: PTVEA2601}, expect: {percent: 50, sends: ["32", {to: mode, hex: "04"}]}}
  - device: {name: PBT821}
    expect:
      - {output: vibrate2, percent: 50, sends: ["32", {to: mode, hex: "80"}]}
      - {percent: 20, secondary: 50, sends: ["14", {to: mode, hex: "84"}]}
