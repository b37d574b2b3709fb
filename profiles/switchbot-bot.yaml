id: switchbot-bot
name: SwitchBot Bot
confidence: high
sources:
  - https://github.com/OpenWonderLabs/SwitchBotAPI-BLE (devicetypes/bot.md, README.md)
  - https://github.com/sblibs/pySwitchbot (switchbot/devices/bot.py)
notes:
  - A Bot that has a password refuses these commands.
  - Its maker's document says that the reply 5 means an unsupported command. pySwitchbot takes it for success, so such a
    command is reported as neither accepted nor refused.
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
  - name: press
    class: body
    momentary: true
    description: Press the button and draw back.
    send:
      hex: 57 01 00
      reply: &reply
        within: 5s
        status:
          accepted: 1
          refused:
            2: it met an error
            3: it is busy
            4: it has another version of the protocol
            6: its battery is low
            7: it needs a password
            8: it has no password
            9: the password is wrong
            10: it lacks that kind of encryption
  - name: "on"
    class: body
    momentary: true
    description: In switch mode, turn the switch on.
    send: {hex: 57 01 01, reply: *reply}
  - name: "off"
    class: body
    momentary: true
    description: In switch mode, turn the switch off.
    send: {hex: 57 01 02, reply: *reply}
  - {name: retract, class: body, momentary: true, description: Draw the arm back., send: {hex: 57 01 04, reply: *reply}}

tests:
  - device: {name: WoHand, service_data: {fd3d: 48 C0 E4}, notifies: {after: 57 01, value: 01 FF 00}}
    expect:
      - {command: press, sends: 57 01 00}
      - {command: "on", sends: 57 01 01}
      - {command: "off", sends: 57 01 02}
      - {command: retract, sends: 57 01 04}
      - {reading: switchbot_bot, hex: 48 C0 E4, shows: "mode switch, state off, battery 100 %"}
      - {reading: switchbot_bot, hex: 48 10 D2, shows: "mode press, battery 82 %"}
      - {reading: switchbot_reply, hex: "03", shows: busy}
