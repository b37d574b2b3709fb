id: libo-elle
name: Libo Elle
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol libo-elle, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/libo/libo-elle.md)
notes:
  - Characteristic 6001 is an electrical output. It is only ever sent 00, which turns it off, and every stop sends that.
  - Vibration values 1 to 3 are speeds. Those from 4 to 9 are patterns, and are never sent.
  - The protocol page says that the Elle 2 has a handshake. The source's code sends none, and nor does this profile.
models: [Libo Elle, Libo Whale, Libo Elle 2]

match:
  - name: PiPiJing
  - {name: Shuidi, endpoint: control}
  - {name: Shuidi, endpoint: electrical}
endpoints:
  control: {service: "6000", characteristic: "6002"}
  electrical: {service: "6000", characteristic: "6001"}
  battery: {service: "6050", characteristic: "6051"}
readings:
  - {name: libo_elle_battery, from: battery, fields: {name: battery, unit: "%"}}

outputs:
  - name: vibrate
    class: body
    steps: 3
    send: "{vibrate}"
    off: &all_off ["00", {to: electrical, hex: "00"}]
  - {name: electrical, class: hazard, undrivable: true, shares: vibrate, note: It is never turned on.}
stop: *all_off

tests:
  - device: {name: PiPiJing}
    expect:
      - {percent: 100, sends: "03"}
      - {percent: 0, sends: ["00", {to: electrical, hex: "00"}]}
      - {reading: libo_elle_battery, hex: "64", shows: 100 %}
