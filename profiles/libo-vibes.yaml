id: libo-vibes
name: Libo Vibes
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol libo-vibes, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/libo/libo-vibes.md)
  - https://github.com/buttplugio/buttplug-csharp/pull/612
notes:
  - The source's code drives the suction as a second vibration with three levels. They are reported to be patterns that differ only in rhythm, so they are a hazard here.
  - The Lina and the Feather have the same name, and ranges of 100 and 99. Both get 99.

match:
  - name: [LuXiaoHan, LuWuShuang]
  - {name: &common_names [XiaoLu, BaiHu, Gugudai, LiBo, QingTing, Huohu, Yuyi, Haima], endpoint: control}
  - {name: *common_names, endpoint: second}
endpoints:
  control: {service: "6000", characteristic: "6001"}
  second: {service: "6000", characteristic: "6002"}
  battery: {service: "6050", characteristic: "6051"}
readings:
  - {name: libo_battery, from: battery, fields: {name: battery, unit: "%"}}
# Some models with one motor stop fully only when both characteristics are sent a zero.
stop: &all_off ["00", &second_off {to: second, hex: "00"}]

variants:
  - models: [Libo Lottie, Libo LuLu, Libo Adel, Libo Lily, Libo Lucy, Libo Lara]
    name: [XiaoLu, LuXiaoHan, LuWuShuang, LiBo, QingTing, Huohu]
    outputs: &vibrate {name: vibrate, class: body, steps: 100, send: "{vibrate}", off: *all_off}
  - models: [Libo Lina, Libo Feather]
    name: Yuyi
    outputs: {<<: *vibrate, steps: 99}
  - models: [Libo LaLa, Libo Carlos, Libo Selina]
    name: [BaiHu, Gugudai, Haima]
    outputs:
      - {<<: *vibrate, off: "00"}
      - name: suck
        class: hazard
        modes: 3
        send: {to: second, hex: "{mode}"}
        off: *second_off
        note: Built-in patterns. They carry no level, so the cap does not bound them.

tests:
  - device: {name: XiaoLu}
    expect:
      - {percent: 50, sends: "32"}
      - {percent: 0, sends: ["00", {to: second, hex: "00"}]}
      - {reading: libo_battery, hex: "64", shows: 100 %}
  - {device: {name: Yuyi}, expect: {percent: 100, sends: "63"}}
  - device: {name: BaiHu}
    expect:
      - {percent: 20, sends: "14"}
      - {output: suck, mode: 2, sends: {to: second, hex: "02"}}
