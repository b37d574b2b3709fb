id: honeyplaybox
name: Honey Play Box
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol honeyplaybox, at 8ecb259)
notes: Each frame asks for 6 s of running, so the device should stop by itself if the frames cease.

match:
  - name: [HPB-393-1, HPB-0520, HONEY-835, HPB-376-1, HPB-DDT003, HBP-JXT001]
  - {name: [JXT002, HPB-399, HPB-398, HPB-437, HPB-296, HPB-297, JXT001, HPB-391, HPB-472, HPB-393], endpoint: control}
endpoints:
  control: {service: ff12, characteristic: ff03, response: true}
  replies: {service: ff12, characteristic: ff02}
  battery: {service: 180f, characteristic: 2a19}
readable: battery
keepalive: 500ms

# The answer has 16 random bytes at offset 13. Each frame is signed with those and a fixed secret.
startup:
  - {hex: 8BE3FD0468350986121ABF0330E9E3C5, keep: secret}
  - {subscribe: replies}
  - 02 A55A55AAF0 counter B1 01 length[11:-3] as u16be 00 10 03 crc16_modbus[7:-3] as u16be
  - expect:
      starts: 02 A55A55AAF0
      length: {at: 9, type: u16be, plus: 14}
      status: {at: 11, accepted: 0x90}
      tries: 4
    keep: answer

variants:
  - models: [
      Honey Play Box Pearl 2, Honey Play Box Lili, Honey Play Box Pleasure Pivot, Honey Play Box Anello,
      Honey Play Box Puff,
    ]
    name: [HPB-0520, HONEY-835, HPB-398, HPB-296, HBP-JXT001]
    outputs:
      name: vibrate
      class: body
      steps: 100
      send: >-
        02 A55A55AAF0 counter B1 03 length[11:-3] as u16be 01 0005 003C 0000 {vibrate}
        md5(frame[7:] {secret} {answer}[13:29])[:8] 03 crc16_modbus[7:-3] as u16be
    stop: >-
      02 A55A55AAF0 counter B1 03 length[11:-3] as u16be 01 0005 003C 0000 00
      md5(frame[7:] {secret} {answer}[13:29])[:8] 03 crc16_modbus[7:-3] as u16be
  - models: [
      Honey Play Box Vibrosa, Honey Play Box Vibrosa Mini, Honey Play Box Oly, Honey Play Box Oly 2,
      Honey Play Box Melody, Honey Play Box Fortexa, Honey Play Box Temp, Honey Play Box Tressa, Honey Play Box Trilux,
    ]
    name: [JXT002, JXT001, HPB-393, HPB-393-1, HPB-472, HPB-437, HPB-297, HPB-DDT003, HPB-391]
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send: >-
          02 A55A55AAF0 counter B1 03 length[11:-3] as u16be 01 0005 003C 0000 {vibrate} 11 0005 003C 0000 {vibrate2}
          md5(frame[7:] {secret} {answer}[13:29])[:8] 03 crc16_modbus[7:-3] as u16be
        note: On the Fortexa this is the tapping motion.
      - name: vibrate2
        class: body
        steps: 100
        shares: vibrate
        note: On the Temp, Tressa and Trilux this is the tapping motion.
    stop: &both_off >-
      02 A55A55AAF0 counter B1 03 length[11:-3] as u16be 01 0005 003C 0000 00 11 0005 003C 0000 00
      md5(frame[7:] {secret} {answer}[13:29])[:8] 03 crc16_modbus[7:-3] as u16be
  - models: Honey Play Box Cyrus
    name: HPB-399
    outputs:
      - name: vibrate
        class: body
        steps: 100
        send: >-
          02 A55A55AAF0 counter B1 03 length[11:-3] as u16be 01 0005 003C 0000 {vibrate} 11 0005 003C 0000 {oscillate}
          md5(frame[7:] {secret} {answer}[13:29])[:8] 03 crc16_modbus[7:-3] as u16be
      - {name: oscillate, class: body, steps: 100, shares: vibrate}
    stop: *both_off
  - models: Honey Play Box Joi Thrust 2
    name: HPB-376-1
    outputs:
      - name: rotate
        class: body
        steps: 100
        send: >-
          02 A55A55AAF0 counter B1 03 length[11:-3] as u16be 01 0005 003C 0000 {rotate} 11 0005 003C 0000 {oscillate}
          md5(frame[7:] {secret} {answer}[13:29])[:8] 03 crc16_modbus[7:-3] as u16be
      - {name: oscillate, class: body, steps: 100, shares: rotate}
    stop: *both_off

tests:
  - device:
      name: JXT002
      notifies: &answer
        - {after: &hello 02A55A55AAF0, value: 02A55A55AAF000B10100129000 01020304050607}
        - {after: *hello, value: 08090A0B0C0D0E0F10 03F426}
    startup: 02A55A55AAF000B10100020010033686
    expect: &two
      - {percent: 50, sends: 02A55A55AAF000B1030018010005003C000032110005003C0000003CAB13934E4CB857033291}
      - {percent: 0, sends: 02A55A55AAF000B1030018010005003C000000110005003C000000F82DC35BD60832E403D675}
  - {device: {name: HPB-399, notifies: *answer}, expect: *two}
  - {device: {name: HPB-376-1, notifies: *answer}, expect: *two}
  - device: {name: HPB-0520, notifies: *answer}
    expect: {percent: 50, sends: 02A55A55AAF000B1030010010005003C00003246F2C7E7F808BC4803E560}
