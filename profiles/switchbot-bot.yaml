id: switchbot-bot
name: SwitchBot Bot
confidence: high
sources: https://github.com/OpenWonderLabs/SwitchBotAPI-BLE (devicetypes/bot.md, README.md)
notes:
  - A Bot that has a password refuses these commands, and says so only in its reply.
  - Press and stay is left out, since it does not end by itself.

match:
  - data: &status {service: fd3d, prefix: "48", mask: 7F}
  - data: &older_status {service: 0d00, prefix: "48", mask: 7F}
  - name: WoHand
endpoints:
  control: {service: cba20d00-224d-11e6-9fb8-0002a5d5c51b, characteristic: cba20002-224d-11e6-9fb8-0002a5d5c51b, response: true}
  replies: {service: cba20d00-224d-11e6-9fb8-0002a5d5c51b, characteristic: cba20003-224d-11e6-9fb8-0002a5d5c51b}

readings:
  - name: switchbot_bot
    advertised: [*status, *older_status]
    fields:
      - {name: mode, at: 1, mask: 0x80, names: {0: press, 1: switch}}
      - {name: state, when: mode == 1, at: 1, mask: 0x40, names: {0: "on", 1: "off"}}
      - {name: battery, at: 2, mask: 0x7f, unit: "%"}
  - name: switchbot_reply
    from: replies
    fields:
      - {name: status, names: {1: ok, 2: error, 3: busy, 5: unsupported, 6: low battery, 7: needs a password}}

commands:
  - {name: press, class: body, momentary: true, description: Press the button and draw back., send: 57 01 00}
  - {name: "on", class: body, momentary: true, description: "In switch mode, turn the switch on.", send: 57 01 01}
  - {name: "off", class: body, momentary: true, description: "In switch mode, turn the switch off.", send: 57 01 02}
  - {name: retract, class: body, momentary: true, description: Draw the arm back., send: 57 01 04}

tests:
  - device: {name: WoHand, service_data: {fd3d: 48 C0 E4}}
    expect:
      - {command: press, sends: 57 01 00}
      - {command: "on", sends: 57 01 01}
      - {command: "off", sends: 57 01 02}
      - {command: retract, sends: 57 01 04}
      - {reading: switchbot_bot, hex: 48 C0 E4, shows: "mode switch, state off, battery 100 %"}
      - {reading: switchbot_bot, hex: 48 10 D2, shows: "mode press, battery 82 %"}
      - {reading: switchbot_reply, hex: "03", shows: busy}
